// A job's settings as a form. Keys that no section names go in the last one, so a new key needs no code here.
import { packsControl, roomControl, sceneControl } from "./job_uploads.js";
import { controlsOf, readAll } from "./schema_form.js";
import { h } from "./viewer/dom.js";

const IN_THE_LIBRARY = ["recordings", "static", "marker_map"];
const SECTIONS = [
  ["Dataset", "", ["name", "description", "count", "size", "quality", "scene", "seed"]],
  ["Hard cases", "occluders, groups, low light and odd views", ["hard_cases", "group_size"]],
  ["People", "age, sex, build, clothes and aids", ["people", "stature"]],
  ["Poses", "mirrored, sitting, lying and more", ["poses"]],
  ["Your own room", "calibration and plates", ["calibration", "floor"]],
  ["Sequences", "consecutive frames and video", ["sequence", "frame_rate", "video"]],
  ["Splits", "train, val and test", ["splits"]],
  ["Extra truth", "depth, masks, forces and more", ["truth", "emg_map"]],
  ["More", "fitting and asset packs", []],
];

export function jobFields(schema, values, packs) {
  const [scene, room, assets] = [
    sceneControl(values.scene),
    roomControl(values, packs),
    packsControl(packs, values.assets),
  ];
  const controls = { ...controlsOf(schema, values, [...IN_THE_LIBRARY, "plates"]), scene, calibration: room, assets };
  const placed = SECTIONS.flatMap(([, , keys]) => keys);
  const sections = SECTIONS.map(([name, contents, keys], place) => {
    const own = keys.length ? keys : Object.keys(controls).filter((key) => !placed.includes(key));
    const fields = h(
      ".fields",
      {},
      own.map((key) => controls[key]?.node),
    );
    const isSet = (key) => values[key] !== undefined;
    return h(
      "details.card.section",
      { open: !place || own.some(isSet) },
      h("summary", {}, h("h2", {}, name), h("span.quiet.small", {}, contents)),
      fields,
    );
  });
  function showRates() {
    for (const input of controls.hard_cases.node.querySelectorAll("input"))
      input.placeholder = scene.hardCases()[input.name];
  }
  scene.node.addEventListener("input", showRates);
  showRates();
  function read() {
    const all = [...assets.read(), room.pack()].filter(Boolean);
    const { name, description, ...others } = readAll({
      ...controls,
      assets: { read: () => (all.length ? all : undefined) },
    });
    return { name, description, ...others };
  }
  return { sections, read };
}
