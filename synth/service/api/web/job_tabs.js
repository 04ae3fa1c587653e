// The tabs of a dataset's and a model's page. Each gets the job's status, and gives its content.
import { api, linksOf } from "./api.js";
import { curves } from "./curves.js";
import { hasEnded, warningsOf } from "./job_status.js";
import { card } from "./ui.js";
import { facts, h, number } from "./viewer/dom.js";
import { viewer } from "./viewer/viewer.js";

const later = (what) => h("p.card.empty", {}, `${what} when the job has finished.`);

async function images(job, reload) {
  if (!job.images_done)
    return h("p.card.empty", {}, hasEnded(job) ? "No image has been made." : "The first images will appear here.");
  const [index, skeletons, link] = await Promise.all([api(`jobs/${job.id}/index`), api("skeletons"), linksOf(job.id)]);
  async function labels(ids, skeleton) {
    const query = new URLSearchParams([...ids.map((id) => ["image", id]), ["skeleton", skeleton]]);
    return (await api(`jobs/${job.id}/labels?${query}`)).map((image) => ({
      ...image,
      url: link(`files/${image.path}`),
    }));
  }
  const partial = !hasEnded(job) || index.ids.length < job.images_done;
  const note = h(
    "p.row.quiet.small",
    {},
    `These are ${number(index.ids.length)} of the ${number(job.images)} images.`,
    !hasEnded(job) && h("button", { onclick: reload }, "Show the latest"),
  );
  return [partial && note, viewer({ index, skeletons, labels })];
}

async function coverage(job) {
  if (job.state !== "finished") return later("The plots are drawn");
  const src = (await linksOf(job.id))("files/card.png");
  const alt = "Plots of the viewpoints, sizes, occlusion by joint, conditions and poses";
  return h("a.card.plots", { href: src, target: "_blank" }, h("img", { src, alt }));
}

async function readme(job) {
  if (job.state !== "finished") return later("The card is written");
  const { html } = await api(`jobs/${job.id}/card`); // the service has escaped all that users wrote
  return h("article.card.readme", {}, [...new DOMParser().parseFromString(html, "text/html").body.children]);
}

async function messages(job) {
  const kinds = { Skipped: job.skipped, Notes: job.notes, "Tasks that were tried again": job.retries };
  const cards = Object.entries(kinds).filter(([, texts]) => texts.length);
  const warnings = warningsOf(job);
  const notice = (text) => h(warnings.includes(text) ? "p.notice.check" : "p.notice", {}, text);
  return cards.length
    ? cards.map(([name, texts]) => card(name, texts.map(notice)))
    : h("p.card.empty", {}, "There is nothing to report.");
}

export const messageCount = (job) => (job.notes ? job.skipped.length + job.notes.length + job.retries.length : 0);
const settings = async (job) => card("", facts(await api(`jobs/${job.id}/settings`, { exact: true })));

/** Each tab's content is made again when the text that `version` gives for the job changes. */
const tab = (content, version = (job) => job.state) => ({ content, version });
const shared = { card: tab(readme), settings: tab(settings), messages: tab(messages, messageCount) };
export const TABS = {
  dataset: {
    images: tab(images, (job) => [hasEnded(job), Math.min(job.images_done, 24)].join()),
    coverage: tab(coverage),
    ...shared,
  },
  training: {
    curves: tab(
      async (job) => curves(await api(`jobs/${job.id}/curves`)),
      (job) => job.trained,
    ),
    ...shared,
  },
};
