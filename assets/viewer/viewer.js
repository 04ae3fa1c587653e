// The label viewer: filters, a page of tiles, and a close-up. The service and `synth preview` each give it a source.
import { closeup } from "./closeup.js";
import { counted, errorPlace, fill, h, number, option, tick, title } from "./dom.js";
import { filters } from "./filters.js";
import { legend, picture } from "./picture.js";

const PAGE = 24;

/** A source has an `index`, `skeletons` by name, and `labels(ids, skeleton)`, each of which has its picture's `url`. */
export function viewer({ index, skeletons, labels }) {
  let [skeleton, start, turn, joint] = [Object.keys(skeletons)[0], 0, 0, ""];
  const view = {
    index,
    matching: [],
    layers: { skeletons: true, masks: false, boxes: false },
    skeleton: () => skeletons[skeleton],
    labels: (ids) => labels(ids, skeleton),
  };
  const [tiles, total, range, error] = [
    h(".tiles"),
    h("strong.grow", { role: "status" }),
    h("span.quiet"),
    errorPlace(),
  ];
  const turnPage = (by) => () => {
    start = Math.min(Math.max(start + by * PAGE, 0), Math.max(Math.ceil(view.matching.length / PAGE) - 1, 0) * PAGE);
    showPage();
    if (total.getBoundingClientRect().top < 0) total.scrollIntoView({ block: "center" });
  };
  const [previous, next] = [
    h("button", { onclick: turnPage(-1) }, "Previous"),
    h("button", { onclick: turnPage(1) }, "Next"),
  ];
  const pager = h("nav.row.pager", { "aria-label": "Pages of images" }, previous, range, next);
  const switches = [h(".toolbar"), h(".toolbar")];
  const large = closeup(view, switches[1]);

  function tile(image, position) {
    const { split, scene, camera } = image.conditions;
    return h(
      "button.tile",
      { onclick: () => large.open(position, joint) },
      picture(image, view.skeleton(), view.layers),
      h(
        "span",
        {},
        [`Image ${image.id}`, split, image.time === undefined ? scene : camera].filter(Boolean).join(" · "),
      ),
    );
  }

  async function showPage() {
    const [own, shown] = [++turn, view.matching.slice(start, start + PAGE)];
    const filtered = view.matching.length < index.ids.length;
    fill(total, filtered && `${number(view.matching.length)} of `, counted(index.ids.length, "image"));
    fill(range, `${number(start + 1)} to ${number(start + shown.length)}`);
    previous.ariaDisabled = String(start === 0);
    next.ariaDisabled = String(start + PAGE >= view.matching.length);
    pager.hidden = view.matching.length <= PAGE;
    try {
      const images = shown.length ? await view.labels(shown.map((position) => index.ids[position])) : [];
      if (own !== turn) return;
      fill(
        tiles,
        images.map((image, place) => tile(image, shown[place])),
      );
      fill(error);
    } catch (problem) {
      if (own !== turn) return;
      fill(tiles);
      fill(error, problem.message, " ", h("button", { onclick: showPage }, "Try again"));
    }
  }

  function redraw() {
    for (const control of switches.flatMap((each) => [...each.querySelectorAll("[name]")])) {
      if (control.name === "skeleton") control.value = skeleton;
      else control.checked = view.layers[control.name];
    }
    showPage();
    large.redraw();
  }

  function switched({ target }) {
    if (target.name === "skeleton") skeleton = target.value;
    else view.layers[target.name] = target.checked;
    redraw();
  }

  for (const each of switches) {
    const names = Object.keys(skeletons).map((name) => option(name));
    each.onchange = switched;
    fill(
      each,
      Object.entries(view.layers).map(([name, checked]) => tick(title(name), { name, checked })),
      names.length > 1 && h("select", { name: "skeleton", "aria-label": "Skeleton" }, names),
    );
  }
  const panel = filters(index, (matching, chosen) => {
    [view.matching, joint, start] = [matching, chosen, 0];
    if (joint && !view.skeleton().names.includes(joint)) skeleton = "anatomical";
    redraw();
  });
  return h(
    ".viewer",
    {},
    panel,
    h(".stack", {}, h(".toolbar", {}, total, switches[0], legend()), error, tiles, pager),
    large.dialog,
  );
}
