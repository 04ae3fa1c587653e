// The page on which a new dataset is described, tried and started.
import { api, post, request, sendFiles } from "./api.js";
import { jobFields } from "./job_fields.js";
import { addressOf } from "./job_status.js";
import { entryOf, library, notReady, refresh, select, selection } from "./library.js";
import { recordingList } from "./recording_list.js";
import { samplePanel } from "./sample.js";
import { action, card, fileButton, heading, report, save, submitting } from "./ui.js";
import { counted, errorPlace, fill, h } from "./viewer/dom.js";

/** What was typed before the user went to another page. */
let draft = null;
const notesOf = (id) => JSON.stringify(library.recordings.get(id)?.notes ?? null);
const newSeed = () => crypto.getRandomValues(new Uint32Array(1))[0] % 1_000_000;

function describeSelection() {
  const chosen = selection();
  const refused = chosen.filter(
    (each) => each.state === "ready" && each.verdict === "refused" && !each.calibrates,
  ).length;
  if (!chosen.length) return "Select at least one recording.";
  return `From ${counted(chosen.length, "recording")}${refused ? `, of which ${refused} cannot be used` : ""}.`;
}

export async function jobForm(signal) {
  const [schema] = await Promise.all([api("job-schema"), refresh()]);
  const [error, fileError, fileNotes, readiness] = [
    errorPlace(),
    errorPlace(),
    h(".stack"),
    h("p.quiet", { role: "status" }),
  ];
  const [first, others, sample] = [h(".stack"), h(".stack"), samplePanel(signal)];
  let [fields, fromFile, started] = [null, draft?.fromFile ?? new Map(), false];

  function show(values, packs) {
    fields = jobFields(schema, values, packs);
    fill(first, fields.sections[0]);
    fill(others, fields.sections.slice(1));
  }
  const statedInFile = (id) => fromFile.get(id)?.notes === notesOf(id) && fromFile.get(id).entry;
  const job = () => ({
    ...fields.read(),
    recordings: selection().map((each) => ({ ...entryOf(each), ...statedInFile(each.id) })),
  });
  function checkedJob() {
    if (form.querySelector(".section [aria-busy=true]"))
      throw new Error("Wait until the files that you chose have been read.");
    if (!form.reportValidity()) throw new Error("One of the settings is out of its range.");
    return job();
  }

  async function load(files) {
    const [{ job: loaded, left_out: leftOut }, packs] = await Promise.all([
      sendFiles("parse/job", files),
      api("packs"),
      refresh(),
    ]);
    const idOf = (name) => packs.find((pack) => pack.name === name)?.id;
    const missing = (loaded.assets ?? [])
      .filter((name) => !idOf(name))
      .map((name) => `The asset pack ${name} is not on the service. Add it here.`);
    show({ seed: 0, ...loaded, assets: loaded.assets?.map(idOf) }, packs);
    fromFile = new Map(loaded.recordings.map((entry) => [entry.path, { entry, notes: notesOf(entry.path) }]));
    const stated = loaded.recordings.filter((entry) => Object.keys(entry).length > 1).length;
    if (fromFile.size) library.selected.clear();
    select(fromFile.keys(), true);
    fill(
      fileNotes,
      h(
        "p.notice",
        {},
        `Loaded ${files[0].name}.`,
        stated > 0 &&
          ` What it says about ${counted(stated, "recording")}, such as a subject or a static trial, is used in place of the library's notes until you change those.`,
      ),
      [...leftOut, ...missing].map((text) => h("p.notice.check", {}, text)),
    );
  }
  async function saveFile() {
    const address = URL.createObjectURL(
      await (await request("job-file", { method: "POST", json: checkedJob() })).blob(),
    );
    save(address, "job.yaml");
  }

  const start = h("button.primary", {}, "Render");
  const tryOut = action(
    "button",
    "Show samples",
    error,
    () => sample.render(checkedJob()).then(update),
    "Rendering samples…",
  );
  const saving = action("button", "Save as a job file", fileError, saveFile);
  function update() {
    const waiting = notReady();
    fill(readiness, waiting ?? describeSelection());
    for (const button of [start, tryOut, saving])
      button.ariaDisabled = String(Boolean(waiting) || !selection().length || started);
    try {
      sample.update(job());
    } catch {} // a setting that cannot be read yet is reported when the job is sent
  }
  const onsubmit = submitting(start, error, async () => {
    const status = await post("jobs", checkedJob());
    started = true;
    update();
    location.hash = addressOf(status);
  });
  const form = h(
    "form.composer",
    {
      onsubmit,
      oninput: () => [report(error), update()],
      onkeydown: ({ key, target }) => key !== "Enter" || !target.matches("input"), // a long job starts only by its button
    },
    h(".stack", {}, card("Recordings", recordingList(signal)), first, others),
    h(
      "aside.card.stack",
      {},
      h("h2", {}, "Before you start"),
      readiness,
      sample.nodes,
      error,
      h(".row.even", {}, tryOut, start),
    ),
  );
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.toggleAttribute("open", true), true);
  show(draft?.values ?? { seed: newSeed() }, await api("packs"));
  library.addEventListener("change", update, { signal });
  signal.addEventListener("abort", () => {
    try {
      draft = started ? null : { values: fields.read(), fromFile };
    } catch {} // the earlier draft stays
  });
  update();
  return [
    heading(
      "New dataset",
      "Whatever you leave empty takes its default.",
      fileButton("Load a job file", {}, fileError, load),
      saving,
    ),
    fileError,
    fileNotes,
    form,
  ];
}
