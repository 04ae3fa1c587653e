// The library as this tab knows it: the recordings, those that are selected, and the uploads under way.
import { api, patch } from "./api.js";
import { poll } from "./ui.js";

/** It fires "change". An upload is `{name, error}`, and stays listed if it has failed. */
export const library = Object.assign(new EventTarget(), {
  recordings: new Map(),
  selected: new Set(JSON.parse(sessionStorage.getItem("selected") ?? "[]")),
  uploads: new Set(),
});
let [queue, asked, answered] = [Promise.resolve(), 0, 0];

export function changed() {
  sessionStorage.setItem("selected", JSON.stringify([...library.selected]));
  library.dispatchEvent(new Event("change"));
}

export async function refresh() {
  const own = ++asked;
  const listed = await api("library");
  if (own < answered) return;
  answered = own;
  listed.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  library.recordings = new Map(listed.map((each) => [each.id, each]));
  changed();
}

/** Keeps the library up to date, and calls `listener` on every change, until the signal ends it. */
export function watch(signal, place, listener) {
  library.addEventListener("change", listener, { signal });
  let idle = 0;
  poll(signal, place, async () => {
    const settled = [...library.recordings.values()].every((each) => each.state === "ready");
    if (!settled || ++idle % 5 === 0) await refresh();
    return 1;
  });
  listener();
}

export function select(ids, selected) {
  for (const id of ids) library.selected[selected ? "add" : "delete"](id);
  changed();
}

export const selection = () => [...library.recordings.values()].filter(({ id }) => library.selected.has(id));

export async function setNotes(recordings, notes) {
  try {
    for (const { id } of recordings) await patch(`library/${id}`, notes);
  } finally {
    await refresh();
  }
}

/** Uploads `[name, file]` pairs, one at a time, and selects them. All count as under way from this moment. */
export function upload(files) {
  for (const each of library.uploads) if (each.error) library.uploads.delete(each);
  for (const [name, file] of files) {
    const entry = { name };
    library.uploads.add(entry);
    queue = queue.then(async () => {
      try {
        const { id } = await api(`recordings?${new URLSearchParams({ name: file.name })}`, {
          method: "POST",
          body: file,
        });
        if (id.slice(id.indexOf("_") + 1) !== name) await patch(`library/${id}`, { name: name.slice(-255) });
        library.selected.add(id);
        await refresh();
        library.uploads.delete(entry);
      } catch (error) {
        entry.error = error.message;
      }
      changed();
    });
  }
  changed();
}

/** Why a job cannot be made of the selection yet, or nothing. */
export function notReady() {
  const uploading = [...library.uploads].filter((each) => !each.error).length;
  if (uploading) return `Waiting for ${uploading} more to be uploaded.`;
  if (selection().some((each) => each.state === "reading")) return "Looking for the static trials.";
}

/** A recording as an entry of a job. */
export function entryOf({ id, notes: { subject, split, marker_map }, static: paired }) {
  return Object.fromEntries(
    Object.entries({ path: id, static: paired, subject, split, marker_map }).filter(([, value]) => value),
  );
}

addEventListener("beforeunload", (event) => [...library.uploads].some((each) => !each.error) && event.preventDefault());
