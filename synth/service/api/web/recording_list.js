// The library's recordings, each with its verdict and a box to select it.
import { dropZone } from "./drop_zone.js";
import { library, select, selection, watch } from "./library.js";
import { openRecording, verdictBadge } from "./recording_dialog.js";
import { errorPlace, fill, h, tick } from "./viewer/dom.js";

function details(each) {
  const { subject, split, marker_map: map } = each.notes;
  const parts = [
    subject && `subject ${subject}`,
    split && `pinned to ${split}`,
    each.static && `static trial ${library.recordings.get(each.static)?.name}`,
    each.calibrates > 0 && `static trial of ${each.calibrates} other${each.calibrates > 1 ? "s" : ""}`,
    map && "marker map",
    each.marker_set,
    each.duration && `${Number(each.duration.toPrecision(2))} s`,
    each.marker_rms_mm && `${each.marker_rms_mm.toFixed(1)} mm RMS`,
  ];
  const warnings = each.needs_static_trial ? [] : each.warnings;
  return [
    h("p.quiet.small", {}, parts.filter(Boolean).join(" · ")),
    warnings.map((text) => h("p.small.warning", {}, text)),
  ];
}

function row(id) {
  const box = h("input", { type: "checkbox", onchange: () => select([id], box.checked) });
  const name = h("button.link", { type: "button", onclick: () => openRecording(id) });
  const [verdict, below] = [h("span"), h("div")];
  let shown;
  function update(each) {
    box.checked = library.selected.has(id);
    if (JSON.stringify(each) === shown) return;
    shown = JSON.stringify(each);
    box.ariaLabel = `Select ${each.name}`;
    fill(name, each.name);
    fill(verdict, verdictBadge(each));
    fill(below, details(each));
  }
  return { node: h("li", {}, box, h(".grow", {}, name, below), verdict), update };
}

/** `actions` go above the list. Recordings for which `offered` is false are not listed. */
export function recordingList(signal, actions, offered = () => true) {
  const [list, error, rows] = [h("ul.recordings"), errorPlace(), new Map()];
  const search = h("input", {
    type: "search",
    placeholder: "Find by name or subject",
    "aria-label": "Find recordings",
    oninput: update,
  });
  const found = () => [...rows].filter(([, { node }]) => !node.hidden).map(([id]) => id);
  const all = tick(h("span"), { onchange: () => select(found(), all.control.checked) });
  const bar = h(".row", {}, all, h(".grow"), search, actions);
  search.onkeydown = (event) => event.key !== "Enter";

  function update() {
    const recordings = [...library.recordings.values()].filter(offered);
    for (const [id, { node }] of rows) if (!library.recordings.has(id) && rows.delete(id)) node.remove();
    let before = null;
    for (const each of recordings.toReversed()) {
      if (!rows.has(each.id)) list.insertBefore(rows.set(each.id, row(each.id)).get(each.id).node, before);
      const { node, update: show } = rows.get(each.id);
      show(each);
      node.hidden = !`${each.name} ${each.notes.subject ?? ""}`.toLowerCase().includes(search.value.toLowerCase());
      before = node;
    }
    const chosen = found().filter((id) => library.selected.has(id)).length;
    Object.assign(all.control, {
      checked: chosen > 0 && chosen === found().length,
      indeterminate: chosen > 0 && chosen < found().length,
    });
    fill(all.lastChild, `${selection().filter(offered).length} of ${recordings.length} selected`);
    bar.hidden = list.hidden = !recordings.length;
  }
  watch(signal, error, update);
  return [dropZone(signal), error, bar, list];
}
