// The page of one dataset or model.
import { api, linksOf } from "./api.js";
import { datasetDownloads, modelDownloads } from "./downloads.js";
import { jobHeader } from "./job_header.js";
import { addressOf, hasEnded, nameOf } from "./job_status.js";
import { messageCount, TABS } from "./job_tabs.js";
import { card, poll, report } from "./ui.js";
import { errorPlace, facts, fill, h, number, title } from "./viewer/dom.js";

/** The splits that a dataset has may differ from the shares that were asked for. */
async function splitSizes(job) {
  const { counts } = await api(`jobs/${job.id}/files/dataset.json`);
  return Object.entries(counts.splits).map(([name, { images }]) => `${name} ${number(images)}`);
}

async function datasetFacts(job, { scene, calibration, size, quality, sequence, splits, seed }) {
  const cameras = calibration ?? scene.calibration ?? [];
  const frames = cameras.length ? `from ${cameras.map(({ name }) => name).join(", ")}` : `of ${size.join(" × ")}`;
  return facts({
    scene: scene.places ?? scene,
    images: `${sequence ? "sequences" : "stills"} ${frames}, ${quality} quality`,
    splits: job.state === "finished" ? await splitSizes(job) : splits,
    seed,
  });
}

async function modelFacts({ datasets, start, skeleton, minutes, epochs }) {
  const jobs = await api("jobs");
  const named = (id) =>
    jobs.filter((job) => job.id === id).map((job) => h("a", { href: addressOf(job) }, nameOf(job)))[0] ?? id;
  const list = facts({ skeleton, minutes, epochs });
  list.prepend(
    h("dt", {}, "Datasets"),
    h("dd.row", {}, datasets.map(named)),
    h("dt", {}, "Start"),
    h("dd", {}, named(start)),
  );
  return list;
}

async function downloads(job) {
  if (job.state !== "finished") return card("Download", h("p.quiet", {}, "It can be downloaded when it has finished."));
  return job.kind === "training" ? modelDownloads(job, await linksOf(job.id)) : datasetDownloads(job);
}

async function overview(job) {
  const settings = await api(`jobs/${job.id}/settings`, { exact: true });
  const listed = await (job.kind === "training" ? modelFacts(settings) : datasetFacts(job, settings));
  return [card("Settings", listed), await downloads(job)];
}

/** An area that is filled again whenever its version changes, or has failed for a passing cause. */
function area(selector) {
  const node = h(selector);
  let shown;
  async function show(version, content, placeholder) {
    if (version === shown || node.querySelector("dialog[open]")) return;
    shown = version;
    if (placeholder) fill(node, h("p.empty", {}, placeholder));
    const made = await content().catch((problem) => {
      const error = errorPlace();
      report(error, problem);
      if (problem.passing && shown === version) shown = undefined;
      return error;
    });
    if (shown === version || shown === undefined) fill(node, made);
  }
  return { node, show };
}

export async function jobPage(signal, id) {
  let job = await api(`jobs/${id}`);
  let [reloads, open] = [0, null];
  const [header, top, panel, error] = [jobHeader(update), area(".pair"), area(".stack"), errorPlace()];
  const tabs = TABS[job.kind] ?? TABS.dataset;
  const names = Object.keys(tabs).filter((name) => name !== "messages" || job.notes);
  const links = names.map((name) => h("a", { href: `${addressOf(job)}/${name}` }));

  function update(status = job) {
    job = status;
    header.update(job);
    const name = names.find((each) => location.hash.endsWith(`/${each}`)) ?? names[0];
    links.forEach((link, place) => {
      link.ariaCurrent = names[place] === name ? "page" : null;
      fill(
        link,
        title(names[place]),
        names[place] === "messages" && messageCount(job) > 0 && h("span.badge.check", {}, messageCount(job)),
      );
    });
    const reload = () => {
      reloads++;
      update();
    };
    panel.show(
      [name, tabs[name].version(job), reloads].join(),
      () => tabs[name].content(job, reload),
      name !== open && "Preparing…",
    );
    open = name;
    return top.show(job.state === "finished", () => overview(job));
  }

  await update();
  addEventListener("hashchange", () => signal.aborted || update(), { signal });
  poll(signal, error, async () => {
    update(await api(`jobs/${id}`));
    return hasEnded(job) ? 4 : 1;
  });
  return [error, header.node, top.node, h("nav.tabs", { "aria-label": "Parts of the job" }, links), panel.node];
}
