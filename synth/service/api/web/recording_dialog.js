// One recording: its fit's picture and warnings, and what the user can say about it.
import { api, remove, sendFiles, session } from "./api.js";
import { library, refresh, select, setNotes } from "./library.js";
import { ask, badge, fileButton, openDialog, report, submitting } from "./ui.js";
import { counted, errorPlace, facts, field, fill, h, option, table } from "./viewer/dom.js";

export function verdictBadge({ state, verdict, needs_static_trial: waits }) {
  if (state !== "ready") return badge(`${state}…`, "running");
  return waits ? badge("needs its static trial", "check") : badge(verdict);
}

export function askToDelete(recordings, done = () => {}) {
  async function work() {
    try {
      for (const { id } of recordings) await remove(`recordings/${id}`).then(() => select([id], false));
    } finally {
      await refresh();
    }
    done();
  }
  const what = recordings.length === 1 ? `“${recordings[0].name}”` : counted(recordings.length, "recording");
  ask(
    { heading: `Delete ${what}?`, verb: "Delete", danger: true, work },
    recordings.length > 1 && h("p.clipped", {}, recordings.map(({ name }) => name).join(", ")),
    h("p.quiet", {}, "Finished datasets stay, but can only be extended with all their recordings."),
  );
}

function fitOf(person, place, people) {
  const { fit, problem, warnings, notes } = person;
  return h(
    ".stack",
    {},
    people.length > 1 && h(".row", {}, h("h3", {}, `Person ${place + 1}`), badge(person.verdict)),
    (problem ? [problem.split("\n")[0]] : warnings).map((text) => h("p.notice.check", {}, text)),
    notes.map((text) => h("p.notice", {}, text)),
    fit && h("img.fit", { src: fit.picture, alt: "The markers on the fitted body" }),
    facts({
      markers: `${person.markers}, read as ${person.marker_set}`,
      "marker RMS": fit ? `${fit.marker_rms_mm.toFixed(1)} mm` : null,
      valid_frames: fit ? `${Math.round(100 * fit.valid_share)}%` : null,
    }),
  );
}

/** A row for each label, with how it was understood and a place to correct that. */
function markerMap(given) {
  const [rows, places] = [h("div"), new Map(Object.entries(given))];
  let meanings = {};
  function show(now = meanings) {
    meanings = now;
    const row = (label) => {
      const oninput = ({ target }) => places.set(label, target.value);
      const input = h("input", {
        list: "places",
        value: places.get(label),
        "aria-label": `Place of ${label}`,
        oninput,
      });
      return h("tr", {}, h("td", {}, label), h("td.quiet", {}, meanings[label]), h("td", {}, input));
    };
    const labels = Object.keys(meanings).filter((label) => !meanings[label].includes("computed"));
    fill(rows, table(["Label", "Understood as", "Place it at"], [...new Set([...labels, ...places.keys()])].map(row)));
  }
  const error = errorPlace();
  const load = fileButton("Load a marker map", {}, error, async (files) => {
    places.clear();
    for (const pair of Object.entries((await sendFiles("parse/marker-map", files)).markers)) places.set(...pair);
    show();
  });
  const choices = h(
    "datalist",
    { id: "places" },
    session.about.marker_places.map((place) => option(place)),
  );
  const filled = () => [...places].filter(([, place]) => place.trim());
  return {
    show,
    node: h("details", {}, h("summary", {}, "Marker map"), h(".stack", {}, load, error, rows, choices)),
    read: () => (filled().length ? { markers: Object.fromEntries(filled()) } : null),
  };
}

export function openRecording(id) {
  const recording = library.recordings.get(id);
  const { notes } = recording;
  const [verdict, fits, error, closing] = [h("span"), h(".stack"), errorPlace(), new AbortController()];
  const others = [...library.recordings.values()]
    .filter((each) => each.id !== id)
    .map((each) => option(each.id, each.name));
  const automatic = option("");
  const inputs = {
    subject: h("input", { value: notes.subject, maxlength: 100 }),
    split: h(
      "select",
      { value: notes.split },
      option("", "by subject"),
      ["train", "val", "test"].map((name) => option(name)),
    ),
    static: h("select", { value: notes.static }, automatic, others),
  };
  const map = markerMap(notes.marker_map?.markers ?? {});
  const [button, saved] = [h("button.primary", {}, "Save"), h("small.quiet", { role: "status" })];
  const onsubmit = submitting(button, error, async () => {
    const given = Object.entries(inputs).map(([key, input]) => [key, input.value.trim() || null]);
    await setNotes([recording], { ...Object.fromEntries(given), marker_map: map.read() });
    fill(saved, "Saved.");
  });

  let shown;
  async function update() {
    const now = library.recordings.get(id);
    if (!now || JSON.stringify(now) === shown) return;
    shown = JSON.stringify(now);
    fill(verdict, verdictBadge(now));
    automatic.text = `automatic${now.notes.static ? "" : `: ${library.recordings.get(now.static)?.name ?? "none found"}`}`;
    if (now.state !== "ready") return fits.children.length || fill(fits, h("p.empty", {}, "It is being fitted."));
    const { people, problem } = await api(`library/${id}`);
    fill(fits, problem && h("p.notice.bad", {}, problem), people.map(fitOf));
    map.show(Object.assign({}, ...people.map((person) => person.labels)));
  }
  const attempt = () => update().catch((problem) => report(error, problem));

  const dialog = openDialog(
    "dialog.recording",
    recording.name,
    h(
      "form.stack",
      { onsubmit, oninput: () => fill(saved) },
      h(
        "header.row",
        {},
        h("h2", {}, recording.name),
        verdict,
        h(".grow"),
        h("button", { type: "button", onclick: () => dialog.close() }, "Close"),
      ),
      fits,
      h(
        ".fields",
        {},
        field("Subject", inputs.subject, "The same for all of one person's recordings. It stays out of datasets."),
        field("Static trial", inputs.static),
        field("Split", inputs.split),
      ),
      map.node,
      h(
        "footer.stack",
        {},
        error,
        h(
          ".row",
          {},
          h(
            "button.danger",
            { type: "button", onclick: () => askToDelete([recording], () => dialog.close()) },
            "Delete",
          ),
          h(".grow"),
          saved,
          button,
        ),
      ),
    ),
  );
  dialog.addEventListener("close", () => closing.abort());
  library.addEventListener("change", attempt, { signal: closing.signal });
  attempt();
}
