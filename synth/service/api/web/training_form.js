// The page that starts a training.
import { api, post } from "./api.js";
import { addressOf, nameOf } from "./job_status.js";
import { controlsOf, readAll } from "./schema_form.js";
import { card, heading, submitting } from "./ui.js";
import { errorPlace, h } from "./viewer/dom.js";

export async function trainingForm(_, dataset) {
  const [schema, jobs] = await Promise.all([api("training-schema"), api("jobs")]);
  const finished = jobs.filter((job) => job.kind === "dataset" && job.state === "finished").map((job) => job.id);
  const title = heading("Train a model", "It fine-tunes a pretrained pose model on one of the service's workers.");
  if (!finished.length)
    return [
      title,
      h(
        "p.card.empty",
        {},
        "Training needs a finished dataset. ",
        h("a", { href: "#/datasets/new" }, "Make one first."),
      ),
    ];
  const labels = Object.fromEntries(jobs.map((job) => [job.id, nameOf(job)]));
  Object.assign(schema.properties.datasets, {
    items: { enum: finished, labels },
    description: "Their train splits are learnt from, and their val splits choose the best weights.",
  });
  schema.properties.start.labels = labels;
  const controls = controlsOf(schema, {
    datasets: [dataset],
    name: dataset && `Model of ${labels[dataset]}`.slice(0, 80),
  });
  const [button, error] = [h("button.primary", {}, "Train"), errorPlace()];
  const onsubmit = submitting(button, error, async () => {
    const training = readAll(controls);
    if (!training.datasets.length) throw new Error("Choose at least one dataset.");
    location.hash = addressOf(await post("trainings", training));
    button.ariaDisabled = "true";
  });
  return [
    title,
    h(
      "form.stack",
      { onsubmit },
      card(
        "",
        h(
          ".fields",
          {},
          Object.values(controls).map(({ node }) => node),
        ),
      ),
      error,
      h(".row", {}, button),
    ),
  ];
}
