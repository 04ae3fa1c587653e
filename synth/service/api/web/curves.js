// A training's learning curves.
import { card } from "./ui.js";
import { h, number, plain, svg } from "./viewer/dom.js";

const [WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM] = [480, 240, 52, 12, 24, 42];

/** About five round numbers that span `least` to `most`. */
function ticks(least, most) {
  const span = most - least || Math.abs(most) || 1;
  const power = 10 ** Math.floor(Math.log10(span / 4));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => 5 * each >= span);
  const first = Math.floor(least / step);
  const length = Math.max(Math.ceil(most / step) - first, 1) + 1;
  return Array.from({ length }, (_, place) => Number(((first + place) * step).toPrecision(8)));
}

function chart(name, crops, values, allCrops) {
  const [across, up] = [ticks(0, allCrops), ticks(Math.min(...values), Math.max(...values))];
  const x = (value) => LEFT + (value / across.at(-1)) * (WIDTH - LEFT - RIGHT);
  const y = (value) => TOP + ((up.at(-1) - value) / (up.at(-1) - up[0])) * (HEIGHT - TOP - BOTTOM);
  const text = (left, top, anchor, content) => svg("text", { x: left, y: top, "text-anchor": anchor }, content);
  const rule = (value) => svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) });
  const dot = (value, round) =>
    svg("circle", { cx: x(crops[round]), cy: y(value), r: 3 }, svg("title", {}, plain(value)));
  const latest = `${plain(values.at(-1))} after ${number(crops.at(-1))} crops`;
  const plot = svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${name}: ${latest}` },
    up.map((value) => [rule(value), text(LEFT - 8, y(value) + 4, "end", plain(value))]),
    across.map((value) => text(x(value), HEIGHT - BOTTOM + 18, "middle", number(value))),
    text((LEFT + WIDTH - RIGHT) / 2, HEIGHT - 4, "middle", "crops seen"),
    svg("polyline", { points: values.map((value, round) => `${x(crops[round])},${y(value)}`).join(" ") }),
    values.map(dot),
  );
  return card(name, plot, h("small.quiet", {}, latest));
}

export function curves({ finished, crops, round_crops: rounds, losses, errors }) {
  if (!losses.length) return h("p.card.empty", {}, "The curves begin when the first round of training ends.");
  return h(
    ".pair",
    {},
    chart("Training loss", rounds, losses, crops / finished),
    errors.length
      ? chart("Validation error, % of the box", rounds, errors, crops / finished)
      : card("Validation error", h("p.quiet", {}, "There is no val split that it could fairly be measured on.")),
  );
}
