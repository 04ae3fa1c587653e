// A training's learning curves.
import { card } from "./ui.js";
import { h, number, plain, svg } from "./viewer/dom.js";

const [WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM] = [480, 240, 52, 12, 24, 42];

/** Round numbers from 0 to at least `most`. */
function ticks(most) {
  const power = 10 ** Math.floor(Math.log10((most || 1) / 4));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => 5 * each >= most);
  return Array.from({ length: Math.max(Math.ceil(most / step), 1) + 1 }, (_, place) =>
    Number((place * step).toPrecision(6)),
  );
}

function chart(name, crops, values, allCrops) {
  const lowest = Math.min(0, ...values);
  const [across, up] = [ticks(allCrops), ticks(Math.max(...values) - lowest)];
  const x = (value) => LEFT + (value / across.at(-1)) * (WIDTH - LEFT - RIGHT);
  const y = (value) => HEIGHT - BOTTOM - ((value - lowest) / up.at(-1)) * (HEIGHT - TOP - BOTTOM);
  const text = (left, top, anchor, content) => svg("text", { x: left, y: top, "text-anchor": anchor }, content);
  const latest = `${plain(values.at(-1))} after ${number(crops.at(-1))} crops`;
  return card(
    name,
    svg(
      "svg",
      { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${name}: ${latest}` },
      up
        .map((each) => each + lowest)
        .map((value) => [
          svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
          text(LEFT - 8, y(value) + 4, "end", plain(value)),
        ]),
      across.map((value) => text(x(value), HEIGHT - BOTTOM + 18, "middle", number(value))),
      text((LEFT + WIDTH - RIGHT) / 2, HEIGHT - 4, "middle", "crops seen"),
      svg("polyline", { points: values.map((value, round) => `${x(crops[round])},${y(value)}`).join(" ") }),
      values.map((value, round) =>
        svg("circle", { cx: x(crops[round]), cy: y(value), r: 3 }, svg("title", {}, plain(value))),
      ),
    ),
    h("small.quiet", {}, latest),
  );
}

export function curves({ finished, crops, round_crops: rounds, losses, errors }) {
  if (!losses.length) return h("p.card.empty", {}, "The curves begin when the first round of training ends.");
  return h(
    ".pair",
    {},
    chart("Training loss", rounds, losses, crops / finished),
    errors.length
      ? chart("Validation error", rounds, errors, crops / finished)
      : card("Validation error", h("p.quiet", {}, "There is no val split to measure it on.")),
  );
}
