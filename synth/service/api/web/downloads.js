// Downloads of a finished dataset, its exports, and a model.
import { linksOf, request, session } from "./api.js";
import { action, card, save } from "./ui.js";
import { errorPlace, field, fill, h, option } from "./viewer/dom.js";

/** Asking for the first byte makes the service write an export, or say why it will not. The browser fetches the rest. */
async function download(job, query, note) {
  fill(note);
  const address = (await linksOf(job.id))("archive", { ...query, folder: true });
  const { headers } = await request(address, { headers: { Range: "bytes=0-0" }, cache: "no-store" });
  save(address);
  const megabytes = Number(headers.get("Content-Range").split("/")[1]) / 1e6;
  const size = megabytes.toLocaleString("en", { maximumSignificantDigits: 3 });
  fill(note, `Your browser is saving ${headers.get("Content-Disposition").split('"')[1]}, ${size} MB.`);
}

export function datasetDownloads(job) {
  const [error, note] = [errorPlace(), h("small.quiet", { role: "status" })];
  const select = (names, ...first) =>
    h(
      "select",
      {},
      first,
      names.map((name) => option(name)),
    );
  const choices = {
    format: select(session.about.formats, option("", "whole dataset")),
    skeleton: select(session.about.skeletons),
    occluded: select(["keep", "drop"]),
  };
  choices.format.onchange = () => {
    choices.skeleton.disabled = choices.occluded.disabled = !choices.format.value;
  };
  choices.format.onchange();
  const query = () =>
    Object.fromEntries(Object.entries(choices.format.value ? choices : {}).map(([name, { value }]) => [name, value]));
  const button = action("button.primary", "Download", error, () => download(job, query(), note), "Preparing…");
  return card(
    "Download",
    h(
      ".row.bottom",
      {},
      field("Format", choices.format),
      field("Skeleton", choices.skeleton),
      field("Occluded joints", choices.occluded),
      button,
    ),
    error,
    note,
  );
}

export function modelDownloads(job, link) {
  const [error, note] = [errorPlace(), h("small.quiet", { role: "status" })];
  return card(
    "Download",
    h(
      ".row",
      {},
      action("button.primary", "Download", error, () => download(job, {}, note), "Preparing…"),
      h("a.button", { href: link("files/report.html"), target: "_blank" }, "Open the report"),
    ),
    h("small.quiet", {}, "The folder holds model.onnx, and pose2sim.toml with the lines that make Pose2Sim use it."),
    error,
    note,
  );
}
