// One image at full size, with its keypoints listed beside it. It steps through the images, and plays sequences.
import { errorPlace, facts, fill, h, number, svg, table, title, words } from "./dom.js";
import { layersOf, legend, wholeView } from "./picture.js";
import { zoomable } from "./zoom.js";

const FLAGS = ["0 unlabelled", "1 occluded", "2 visible"];
const FRAMES_AHEAD = 30;
const LONGEST_PAUSE = 0.5;

const describe = (person, row) => [
  FLAGS[person.keypoints[3 * row + 2]],
  person.occlusion[row],
  `${Math.round(100 * person.visible_fraction[row])}%`,
];

function loaded(image) {
  image.element ??= Object.assign(new Image(), { src: image.url });
  return image.element.decode().catch(() => {});
}

/** `view` has the `index`, the `matching` positions in it, the `layers`, and `labels(ids)` in its `skeleton()`. */
export function closeup(view, controls) {
  const canvas = svg("svg", { class: "picture", role: "img" });
  const lens = zoomable(canvas);
  const [heading, readout, aside, error] = [h("h2.grow"), h("output"), h("aside.stack"), errorPlace()];
  const button = (text, onclick, label) => h("button", { type: "button", onclick, "aria-label": label }, text);
  const [previous, next] = [button("←", () => step(-1), "Previous"), button("→", () => step(1), "Next")];
  const play = button("Play", () => (playing ? show(position) : playSequence()));
  const slider = h("input.grow", {
    type: "range",
    "aria-label": "Frame",
    oninput: () => show(Number(slider.value), true),
  });
  const player = h(".row.player", {}, play, slider);
  let [position, image, picked, playing, turn] = [0, null, null, false, 0];

  const neighbour = (by) =>
    by > 0 ? view.matching.find((each) => each > position) : view.matching.findLast((each) => each < position);
  const step = (by) => neighbour(by) !== undefined && show(neighbour(by));

  function draw() {
    fill(canvas, layersOf(image, view.skeleton(), view.layers));
    const place = view.matching.indexOf(position);
    const frame = image.time === undefined ? "" : ` · frame ${image.frame_index}, ${image.time.toFixed(2)} s`;
    const among = place < 0 ? "" : ` · ${number(place + 1)} of ${number(view.matching.length)}`;
    fill(heading, `Image ${image.id}`, h("span.quiet.small", {}, among + frame));
    canvas.ariaLabel = `Image ${image.id}, with its labels`;
    previous.ariaDisabled = String(neighbour(-1) === undefined);
    next.ariaDisabled = String(neighbour(1) === undefined);
    const { sequences } = view.index;
    player.hidden = (sequences?.[position] ?? null) === null;
    if (sequences)
      Object.assign(slider, {
        min: sequences.indexOf(sequences[position]),
        max: sequences.lastIndexOf(sequences[position]),
      });
    slider.value = position;
    if (!playing)
      fill(
        aside,
        error,
        image.people.map(listing),
        h("h3", {}, "Image"),
        facts({ file: image.path, size: `${image.width} × ${image.height}`, ...image.conditions }),
      );
    pick(picked);
  }

  function listing(person, place) {
    const rows = view.skeleton().names.map((name, row) => {
      const choose = () => {
        pick({ person: String(place), name });
        if (person.keypoints[3 * row + 2]) lens.centre(...person.keypoints.slice(3 * row, 3 * row + 2));
      };
      const cells = [words(name) + (person.measured[row] ? "" : " *"), ...describe(person, row)];
      return h(
        "tr",
        { "data-person": String(place), "data-name": name, tabindex: "0", onfocus: choose },
        cells.map((text) => h("td", {}, text)),
      );
    });
    return h(
      "details",
      { open: true },
      h(
        "summary",
        {},
        h("strong", {}, `Person ${place + 1}`),
        h("span.quiet.small", {}, ` · ${person.source.subject}`),
      ),
      h(
        ".stack",
        {},
        table(["Keypoint", "Flag", "Cause", "Seen"], rows),
        person.measured.includes(false) && h("small.quiet", {}, "* Right for the picture, but no marker measured it."),
        facts({ ...person.source, ...person.details }),
      ),
    );
  }

  function pick(keypoint) {
    picked = keypoint;
    for (const node of dialog.querySelectorAll("[data-name]")) {
      node.classList.toggle(
        "picked",
        node.dataset.name === picked?.name && (picked.person ?? node.dataset.person) === node.dataset.person,
      );
    }
    const [person, row] = [
      image.people[picked?.person ?? (image.people.length === 1 ? 0 : -1)],
      view.skeleton().names.indexOf(picked?.name),
    ];
    if (!person || row < 0) return fill(readout);
    const [flag, cause, seen] = describe(person, row);
    fill(
      readout,
      `${title(picked.name)} · flag ${flag}${cause === "visible" ? "" : ` · cause: ${cause}`} · ${seen} seen`,
    );
  }

  /** Every call takes a turn, so that a slow answer cannot replace a later one, and playing stops. */
  async function attempt(work) {
    const own = ++turn;
    try {
      await work(() => own === turn && dialog.open);
      fill(error);
    } catch (problem) {
      setPlaying(false);
      fill(error, problem.message);
      aside.prepend(error);
    }
  }

  function setPlaying(value) {
    playing = value;
    fill(play, playing ? "Pause" : "Play");
  }

  function show(wanted, keepZoom = wanted === position) {
    setPlaying(false);
    position = wanted;
    return attempt(async (current) => {
      const [found] = await view.labels([view.index.ids[wanted]]);
      await loaded(found);
      if (!current()) return;
      if (!keepZoom || !image) lens.fit(wholeView(found));
      image = found;
      draw();
    });
  }

  function playSequence() {
    setPlaying(true);
    fill(aside, error, h("p.quiet", {}, "Pause to list the keypoints."));
    const [first, last] = [Number(slider.min), Number(slider.max)];
    const ahead = async (from) => {
      const frames =
        from > last ? [] : await view.labels(view.index.ids.slice(from, Math.min(from + FRAMES_AHEAD, last + 1)));
      await Promise.all(frames.map(loaded));
      return frames;
    };
    return attempt(async (current) => {
      let at = position < last ? position + 1 : first;
      let [frames, due] = [await ahead(at), 0];
      while (frames.length) {
        const later = ahead(at + frames.length);
        for (const frame of frames) {
          due = Math.max(due + 1000 * Math.min(Math.abs(frame.time - image.time), LONGEST_PAUSE), performance.now());
          await new Promise((resume) => setTimeout(resume, due - performance.now()));
          if (!current()) return;
          [image, position] = [frame, at++];
          draw();
        }
        frames = await later;
      }
      if (current()) show(position);
    });
  }

  const keys = {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    "+": () => lens.zoom(1.5),
    "=": () => lens.zoom(1.5),
    "-": () => lens.zoom(1 / 1.5),
    0: () => lens.fit(),
  };
  function onkeydown(event) {
    if (
      !keys[event.key] ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      event.target.matches("select, [type=range]")
    )
      return;
    event.preventDefault();
    keys[event.key]();
  }
  canvas.addEventListener("pointerover", (event) => {
    const keypoint = event.target.closest(".mark")?.dataset;
    if (keypoint) pick({ ...keypoint });
  });
  const zooms = [button("−", keys["-"], "Zoom out"), button("+", keys["+"], "Zoom in"), button("Fit", keys[0])];
  const dialog = h(
    "dialog.closeup",
    { "aria-label": "Image and labels", onkeydown },
    h(
      "header.row",
      {},
      heading,
      previous,
      next,
      button("Close", () => dialog.close()),
    ),
    h(".stage", {}, canvas, readout),
    h("footer.toolbar", {}, h(".row", {}, zooms), controls, player, legend()),
    aside,
  );
  return {
    dialog,
    redraw: () => dialog.open && show(position),
    open(wanted, joint) {
      [image, picked] = [null, joint ? { name: joint } : null];
      fill(canvas);
      dialog.showModal();
      next.focus();
      show(wanted);
    },
  };
}
