// The controls of a job's keys that come from files: the scene, a lab's cameras and plates, and asset packs.
import { api, sendFiles, session } from "./api.js";
import { group } from "./schema_form.js";
import { fileButton } from "./ui.js";
import { counted, errorPlace, field, fill, h, option, plain, tick } from "./viewer/dom.js";

const announce = (node) => node.dispatchEvent(new Event("input", { bubbles: true }));
const isPlates = ({ name }) => name.startsWith("plates-");

export function sceneControl(value = "default") {
  let own = typeof value === "string" ? null : value;
  const [error, fromFile] = [errorPlace(), option("", "from a file")];
  const select = h(
    "select.grow",
    { name: "scene", "aria-label": "Scene", value: own ? "" : value },
    session.about.scenes.map((name) => option(name)),
    fromFile,
  );
  fromFile.hidden = fromFile.disabled = !own;
  const load = fileButton("Scene file", {}, error, async (files) => {
    own = await sendFiles("parse/scene", files);
    Object.assign(fromFile, { hidden: false, disabled: false, selected: true, text: files[0].name });
    announce(select);
  });
  return {
    node: group(
      "fieldset.field.double",
      "Scene",
      "The places, the cameras and the usual rates of hard cases.",
      h(".row", {}, select, load),
      error,
    ),
    read: () => select.value || own,
    hardCases: () => session.about.hard_cases[select.value] ?? own.hard_cases,
  };
}

/** Plates are made for one calibration, so they go when it changes. `pack` gives their asset pack's id. */
export function roomControl({ calibration, assets = [] }, packs) {
  let [cameras, plates] = [calibration, packs.find((pack) => isPlates(pack) && assets.includes(pack.id))?.id];
  const [state, error] = [h(".stack", { role: "status" }), errorPlace()];
  function set(newCameras, newPlates, ...notes) {
    [cameras, plates] = [newCameras, newPlates];
    const listed =
      cameras &&
      `${counted(cameras.length, "camera")}${plates ? " with plates" : ""}: ${cameras.map(({ name }) => name).join(", ")}`;
    fill(
      state,
      cameras &&
        h(
          "p.notice.row",
          {},
          h("span.grow", {}, listed),
          h("button", { type: "button", onclick: () => set() }, "Remove"),
        ),
      notes.map((text) => h("p.notice.check", {}, text)),
    );
    announce(state);
  }
  async function calibrate(files) {
    const { calibration: found, floor } = await sendFiles("parse/calibration", files);
    const guessed = floor.height !== 0 || floor.up[2] !== 1;
    set(
      found,
      undefined,
      ...(guessed
        ? [`Its floor is taken as up (${plain(floor.up)}), at ${floor.height} m. If that is wrong, state it below.`]
        : []),
    );
  }
  const ofOpenCap = (files) =>
    files.filter(({ name }) => /\.(pickle|pkl|ya?ml|json|toml|xcp|qca\.txt)$/i.test(name) && name[0] !== ".");
  async function addPlates(files) {
    const stated = files.some(({ name }) => name === "cameras.yaml");
    const made = await sendFiles(
      "plates",
      cameras && !stated ? [...files, new File([JSON.stringify({ calibration: cameras })], "calibration.json")] : files,
    );
    set(made.calibration, made.id, ...made.warnings);
  }
  set(cameras, plates);
  const help =
    "A calibration may be Pose2Sim's or Anipose's TOML, a .qca.txt, an .xcp, OpenCV's YAML or OpenCap's folder. Plates are a picture or video of the room from each camera, named after it; only the empty room is kept.";
  const buttons = h(
    ".row",
    {},
    fileButton("Calibration file", { multiple: true }, error, calibrate),
    fileButton("Calibration folder", { webkitdirectory: true }, error, (files) => calibrate(ofOpenCap(files))),
    fileButton("Plates", { multiple: true }, error, addPlates, "Preparing the plates…"),
  );
  return {
    node: group("fieldset.field.wide", "Calibration and plates", help, buttons, error, state),
    read: () => cameras,
    pack: () => plates,
  };
}

export function packsControl(packs, chosen = []) {
  const [ticks, error] = [h(".row.ticks"), errorPlace()];
  const add = ({ id, name }, checked) => {
    ticks.querySelector(`[value="${id}"]`)?.parentNode.remove();
    ticks.append(tick(name, { value: id, checked }));
  };
  for (const pack of packs.filter((each) => each.name && !isPlates(each))) add(pack, chosen.includes(pack.id));
  const [name, licence] = [h("input", { pattern: "[\\w\\-]{1,40}" }), h("input", { maxlength: 500 })];
  const load = fileButton("Add a zip file", { accept: ".zip" }, error, async ([body]) => {
    const query = new URLSearchParams(
      Object.entries({ name: name.value, licence: licence.value }).filter(([, text]) => text),
    );
    const pack = await api(`packs?${query}`, { method: "POST", body });
    add(pack, true);
    announce(ticks);
    fill(
      error,
      Object.entries(pack.skipped)
        .map(([file, cause]) => `Skipped ${file}: ${cause}`)
        .join("\n"),
    );
  });
  const help =
    "Your own clothes, textures, panoramas, photographs or props. Datasets publish a pack's name and licence.";
  return {
    node: group(
      "fieldset.field.wide",
      "Asset packs",
      help,
      ticks,
      h(".row.bottom", {}, field("Pack's name", name), field("Licence", licence), load),
      error,
    ),
    read: () => [...ticks.querySelectorAll(":checked")].map((input) => input.value),
  };
}
