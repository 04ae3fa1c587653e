// The top of a dataset's or a model's page: what it is, how far it has come, and what can be done with it.
import { patch, post, remove, session } from "./api.js";
import {
  addressOf,
  hasEnded,
  nameOf,
  nounOf,
  progressBar,
  progressText,
  stateBadge,
  warningsOf,
} from "./job_status.js";
import { action, ask, date } from "./ui.js";
import { counted, errorPlace, field, fill, h, tick } from "./viewer/dom.js";

function askName(job, changed) {
  const name = h("input", { value: job.name, maxlength: 80 });
  const description = h("textarea", { value: job.description, maxlength: 2000, rows: 3 });
  const work = async () => changed(await patch(`jobs/${job.id}`, { name: name.value, description: description.value }));
  ask(
    { heading: `Rename the ${nounOf(job)}`, verb: "Save", work },
    field("Name", name, "Both tokens see it."),
    field("Description", description),
  );
}

function askToDelete(job) {
  const uploads = tick("Also delete its recordings and packs, unless another dataset uses them");
  async function work() {
    await remove(`jobs/${job.id}?keep_uploads=${!uploads.control.checked}`);
    location.hash = `#/${nounOf(job)}s`;
  }
  const lost = job.kind === "training" ? "The model" : "Its images, labels, exports and key";
  ask(
    { heading: `Delete “${nameOf(job)}”?`, verb: "Delete", danger: true, work },
    h("p", {}, `Job ${job.id}, from ${date(job.created)}. ${lost} cannot be brought back.`),
    job.kind !== "training" && uploads,
  );
}

function warningLine(job) {
  const { length } = warningsOf(job);
  const link = h("a", { href: `${addressOf(job)}/messages` }, counted(length, "warning"));
  return length > 0 && h("p.notice.check", {}, "Read its ", link, " before you train on it.");
}

/** `changed` gets the status that an action leads to. */
export function jobHeader(changed) {
  let job;
  const [title, below, error] = [h(".grow"), h(".stack"), errorPlace()];
  const step = (verb) => async () => changed(await post(`jobs/${job.id}/${verb}`));
  const buttons = {
    resume: action("button.primary", "Resume", error, step("resume")),
    cancel: action("button", "Cancel", error, step("cancel")),
    train: h("a.button", {}, "Train a model"),
    extend: h("a.button", {}, "Extend"),
    rename: h("button", { onclick: () => askName(job, changed) }, "Rename"),
    remove: h("button.danger", { onclick: () => askToDelete(job) }, "Delete"),
  };

  function update(status) {
    if (JSON.stringify(status) === JSON.stringify(job)) return;
    job = status;
    fill(
      title,
      h(".row", {}, h("h1", {}, nameOf(job)), stateBadge(job)),
      h("p.quiet", {}, [date(job.created), progressText(job), job.name && job.id].filter(Boolean).join(" · ")),
    );
    const problems = [job.error, job.stalled].filter(Boolean).map((text) => h("p.notice.bad", {}, text));
    fill(below, job.description && h("p.prose", {}, job.description), progressBar(job), problems, warningLine(job));
    const [finished, isDataset] = [job.state === "finished", job.kind !== "training"];
    const offered = {
      resume: hasEnded(job) && !finished,
      cancel: !hasEnded(job),
      train: finished && isDataset,
      extend: hasEnded(job) && isDataset,
    };
    for (const [name, shown] of Object.entries(offered)) buttons[name].hidden = !shown;
    buttons.train.href = `#/models/new/${job.id}`;
    buttons.extend.href = `${addressOf(job)}/extend`;
  }
  const actions = session.about.builder && h(".row", {}, Object.values(buttons));
  return { node: h(".stack.summary", {}, h("header.heading", {}, title, actions), error, below), update };
}
