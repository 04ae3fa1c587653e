// The page that grows a dataset, with more images or more recordings.
import { api, post } from "./api.js";
import { addressOf, nameOf } from "./job_status.js";
import { entryOf, library, notReady, refresh, select, selection } from "./library.js";
import { recordingList } from "./recording_list.js";
import { card, heading, submitting } from "./ui.js";
import { counted, errorPlace, field, fill, h } from "./viewer/dom.js";

const checksum = (id) => id.split("/")[1].split("_")[0];

export async function extensionForm(signal, id) {
  const [status, job] = await Promise.all([api(`jobs/${id}`), api(`jobs/${id}/submitted`, { exact: true }), refresh()]);
  const own = new Set(job.recordings.map((entry) => checksum(entry.path)));
  const isNew = (each) => !own.has(checksum(each.id));
  /** A recording that was deleted and uploaded again may have another id. */
  const present = (name) =>
    !name || library.recordings.has(name)
      ? name
      : ([...library.recordings.keys()].find((each) => checksum(each) === checksum(name)) ?? name);
  select([...library.selected], false);
  const images = status.images ?? job.count ?? 1;
  const count = h("input", {
    type: "number",
    name: "count",
    min: images,
    max: 10_000_000,
    value: 2 * images,
    required: true,
  });
  const [button, error, readiness] = [
    h("button.primary", {}, "Extend"),
    errorPlace(),
    h("span.quiet", { role: "status" }),
  ];
  const onsubmit = submitting(button, error, async () => {
    const earlier = job.recordings.map((entry) => ({
      ...entry,
      path: present(entry.path),
      static: present(entry.static),
    }));
    await post(`jobs/${id}/extend`, {
      ...job,
      name: status.name,
      description: status.description,
      count: count.valueAsNumber,
      recordings: [...earlier, ...selection().filter(isNew).map(entryOf)],
    });
    location.hash = addressOf(status);
  });
  library.addEventListener(
    "change",
    () => {
      fill(readiness, notReady());
      button.ariaDisabled = String(Boolean(notReady()));
    },
    { signal },
  );
  return [
    heading(`Extend “${nameOf(status)}”`, "Its images, splits and settings stay as they are."),
    h(
      "form.stack",
      { onsubmit },
      card(
        "Images",
        h(".fields", {}, field("Images in all", count, `It has ${counted(status.images_done, "image")} now.`)),
      ),
      card(
        "More recordings",
        h("p.quiet", {}, `It keeps its ${counted(own.size, "recording")}.`),
        recordingList(signal, [], isNew),
      ),
      error,
      h(".row", {}, button, h("a.button", { href: addressOf(status) }, "Back"), readiness),
    ),
  ];
}
