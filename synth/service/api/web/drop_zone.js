// Where recordings are dropped or chosen, with the uploads that are under way or have failed.
import { session } from "./api.js";
import { changed, library, upload } from "./library.js";
import { fileButton, report } from "./ui.js";
import { errorPlace, fill, h } from "./viewer/dom.js";

const isRecording = ([name]) =>
  !/(^|\/)\./.test(name) && session.about.suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));

/** The `[name, file]` pairs of a dropped file, or of the recordings in a dropped folder. */
async function filesOf(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const [reader, found] = [entry.createReader(), []];
  for (;;) {
    const batch = await new Promise((...ends) => reader.readEntries(...ends));
    if (!batch.length) return found.flat().filter(isRecording);
    found.push(...(await Promise.all(batch.map(filesOf))));
  }
}

export function dropZone(signal) {
  const [error, progress] = [errorPlace(), h(".stack", { role: "status" })];
  let shown;
  function take(files) {
    if (!files.length)
      throw new Error(`That holds no recording. Their names end in ${session.about.suffixes.join(", ")}.`);
    upload(files);
  }
  async function ondrop(event) {
    event.preventDefault();
    report(error);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const reading = items.map((item) =>
      item.webkitGetAsEntry() ? filesOf(item.webkitGetAsEntry()) : [[item.getAsFile().name, item.getAsFile()]],
    );
    await Promise.all(reading)
      .then((found) => take(found.flat()))
      .catch((problem) => report(error, problem));
  }
  function update() {
    const waiting = [...library.uploads].filter((each) => !each.error);
    const failure = (each) => {
      const onclick = () => library.uploads.delete(each) && changed();
      const text = each.error.includes(each.name) ? each.error : `${each.name}: ${each.error}`;
      return h("p.notice.bad.row", {}, h("span.grow", {}, text), h("button", { type: "button", onclick }, "Dismiss"));
    };
    const state = JSON.stringify([...library.uploads]);
    if (state === shown) return;
    shown = state;
    fill(
      progress,
      waiting.length > 0 &&
        h(
          "p.notice",
          {},
          `Uploading ${waiting[0].name}`,
          waiting.length > 1 && `, and then ${waiting.length - 1} more`,
        ),
      [...library.uploads].filter((each) => each.error).map(failure),
    );
  }
  library.addEventListener("change", update, { signal });
  update();
  return [
    h(
      ".drop",
      { ondrop, ondragover: (event) => event.preventDefault() },
      h(
        ".grow",
        {},
        h("strong", {}, "Drop recordings or folders here"),
        h("p.quiet.small", {}, "Add the static trials too: they are paired for you."),
      ),
      fileButton("Choose files", { multiple: true }, error, (files) => take(files.map((file) => [file.name, file]))),
      fileButton("Choose a folder", { webkitdirectory: true }, error, (files) =>
        take(files.map((file) => [file.webkitRelativePath, file]).filter(isRecording)),
      ),
    ),
    error,
    progress,
  ];
}
