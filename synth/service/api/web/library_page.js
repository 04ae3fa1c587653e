// The page of recordings, with what can be done to those that are selected.
import { sendFiles } from "./api.js";
import { library, refresh, selection, setNotes } from "./library.js";
import { askToDelete } from "./recording_dialog.js";
import { recordingList } from "./recording_list.js";
import { ask, card, fileButton, heading } from "./ui.js";
import { counted, errorPlace, field, h } from "./viewer/dom.js";

function askSubject() {
  const [input, recordings] = [h("input", { maxlength: 100 }), selection()];
  const work = () => setNotes(recordings, { subject: input.value.trim() || null });
  ask(
    { heading: `Assign ${counted(recordings.length, "recording")} to a subject`, verb: "Assign", work },
    field(
      "Subject",
      input,
      "Any name or code. One subject is never in two splits, and the name stays out of datasets.",
    ),
  );
}

export async function libraryPage(signal) {
  await refresh();
  const error = errorPlace();
  const actions = h(
    "fieldset.row",
    { "aria-label": "With the selected recordings" },
    h("button", { onclick: askSubject }, "Assign a subject"),
    fileButton("Give a marker map", {}, error, async (files) =>
      setNotes(selection(), { marker_map: await sendFiles("parse/marker-map", files) }),
    ),
    h("button.danger", { onclick: () => askToDelete(selection()) }, "Delete"),
  );
  const enable = () => actions.toggleAttribute("disabled", !selection().length);
  library.addEventListener("change", enable, { signal });
  enable();
  const create = h("a.button.primary", { href: "#/datasets/new" }, "New dataset");
  const parts = recordingList(signal, actions);
  return [
    heading("Recordings", "They stay here until you delete them. Only the full token sees them.", create),
    card("", parts.toSpliced(-1, 0, error)),
  ];
}
