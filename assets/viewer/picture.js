// An image with its labels, as SVG in the image's own pixels. The centre of the top-left pixel is (0, 0).
import { h, svg } from "./dom.js";

function side(...names) {
  const sides = new Set(names.map((name) => name.match(/^(left|right)_/)?.[1] ?? "middle"));
  return sides.size === 1 ? [...sides][0] : "middle";
}

/** Round ends on lines of no length keep their size on the screen at any zoom. */
function mark(x, y, name, visible) {
  const dot = (kind) => svg("line", { class: kind, x1: x, y1: y, x2: x, y2: y });
  return svg(
    "g",
    { class: `mark ${side(name)} ${visible ? "visible" : "occluded"}` },
    dot("reach"),
    dot("rim"),
    dot("core"),
  );
}

export function legend() {
  const entries = { left: ["left_", true], right: ["right_", true], visible: ["", true], occluded: ["", false] };
  const entry = ([text, look]) => h("span", {}, svg("svg", { "aria-hidden": "true" }, mark(6, 6, ...look)), text);
  return h(".legend", {}, Object.entries(entries).map(entry));
}

/** COCO's compressed run lengths: five bits to a character, and from the fourth on, the change from two runs before. */
function runLengths(counts) {
  const runs = [];
  let value = 0;
  let shift = 0;
  for (const character of counts) {
    const bits = character.charCodeAt(0) - 48;
    value |= (bits & 31) << shift;
    shift += 5;
    if (bits & 32) continue;
    if (bits & 16) value |= -1 << shift;
    runs.push(value + (runs.length > 2 ? runs.at(-2) : 0));
    value = shift = 0;
  }
  return runs;
}

/** The runs go down the columns, and alternate between outside and inside. */
function mask({ size: [height], counts }, kind) {
  let start = 0;
  let path = "";
  runLengths(counts).forEach((length, run) => {
    for (let at = start; run % 2 && at < start + length; at += height - (at % height)) {
      const down = Math.min(start + length - at, height - (at % height));
      path += `M${Math.floor(at / height) - 0.5} ${(at % height) - 0.5}h1v${down}h-1z`;
    }
    start += length;
  });
  return svg("path", { class: kind, d: path, "shape-rendering": "crispEdges" });
}

const box = ([x, y, width, height]) => svg("rect", { class: "box", x: x - 0.5, y: y - 0.5, width, height });

/** A ground reaction force, from its centre of pressure. */
function arrow([foot, [[x1, y1], [x2, y2]]]) {
  const [back, across] = [
    [0.12 * (x1 - x2), 0.12 * (y1 - y2)],
    [0.05 * (y1 - y2), 0.05 * (x2 - x1)],
  ];
  const barb = (sign) => `${x2 + back[0] + sign * across[0]} ${y2 + back[1] + sign * across[1]}`;
  return svg("path", { class: `force ${foot}`, d: `M${x1} ${y1}L${x2} ${y2}M${barb(1)}L${x2} ${y2}L${barb(-1)}` });
}

function skeletonOf({ keypoints, arrows }, person, { names, edges }) {
  const points = names.map((name, row) => [...keypoints.slice(3 * row, 3 * row + 3), name]);
  const bones = edges.map((pair) => {
    const [[x1, y1, v1, from], [x2, y2, v2, to]] = pair.map((row) => points[row]);
    return v1 > 0 && v2 > 0 && svg("line", { class: `bone ${side(from, to)}`, x1, y1, x2, y2 });
  });
  const marks = (flag) =>
    points
      .filter(([, , v]) => v === flag)
      .map(([x, y, , name]) => {
        const node = mark(x, y, name, flag === 2);
        Object.assign(node.dataset, { person, name });
        return node;
      });
  return [Object.entries(arrows).map(arrow), bones, marks(1), marks(2)];
}

export const wholeView = ({ width, height }) => [-0.5, -0.5, width, height];

/** `layers` says which of `skeletons`, `masks` and `boxes` to draw. */
export function layersOf(image, skeleton, layers) {
  const { people, width, height, crowds = [] } = image;
  return [
    svg("image", { href: image.url, x: -0.5, y: -0.5, width, height }),
    layers.masks && people.map((person) => mask(person.segmentation, "mask")),
    layers.masks && crowds.map((crowd) => mask(crowd.segmentation, "mask crowd")),
    layers.boxes && people.map((person) => box(person.bbox)),
    layers.skeletons && people.map((person, place) => skeletonOf(person, place, skeleton)),
  ];
}

export const picture = (image, skeleton, layers) =>
  svg(
    "svg",
    { class: "picture", viewBox: wholeView(image).join(" "), "aria-hidden": "true" },
    layersOf(image, skeleton, layers),
  );
