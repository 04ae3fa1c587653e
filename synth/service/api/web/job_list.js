// The list of datasets, or of models.
import { api, linksOf, session } from "./api.js";
import { addressOf, hasEnded, nameOf, nounOf, progressBar, progressText, stateBadge } from "./job_status.js";
import { date, heading, poll } from "./ui.js";
import { errorPlace, fill, h } from "./viewer/dom.js";

const WORDS = {
  datasets: ["Datasets", "Rendered images of people, labelled from marker recordings.", "New dataset"],
  models: ["Models", "Pose estimators for Pose2Sim and Sports2D, trained on the datasets.", "Train a model"],
};

function row(job) {
  const [cover, text] = [h(`.cover.${nounOf(job)}`), h(".grow.stack")];
  const node = h("a.card.job", { href: addressOf(job) }, cover, text);
  let covered = job.kind === "training";
  async function addCover() {
    covered = true;
    const src = (await linksOf(job.id))("files/preview.jpg");
    fill(cover, h("img", { src, alt: "", loading: "lazy" }));
  }
  function update(now) {
    fill(
      text,
      h(".row", {}, h("h2", {}, nameOf(now)), stateBadge(now)),
      now.description && h("p.clipped", {}, now.description),
      h("p.quiet.small", {}, [date(now.created), progressText(now)].filter(Boolean).join(" · ")),
      progressBar(now),
    );
    if (now.state === "finished" && !covered) addCover().catch(() => {});
  }
  return { node, update };
}

export async function jobList(signal, section) {
  const [title, purpose, create] = WORDS[section];
  const [list, error, rows] = [h(".stack"), errorPlace(), new Map()];
  const empty = h("p.card.empty", {}, `There are no ${section} yet.`);
  async function refresh() {
    const jobs = (await api("jobs")).filter((job) => `${nounOf(job)}s` === section);
    for (const job of jobs) {
      if (!rows.has(job.id)) list.prepend(rows.set(job.id, row(job)).get(job.id).node);
      rows.get(job.id).update(job);
    }
    for (const [id, { node }] of rows) if (!jobs.some((job) => job.id === id) && rows.delete(id)) node.remove();
    empty.hidden = jobs.length > 0;
    return jobs.every(hasEnded) ? 4 : 1;
  }
  await refresh();
  poll(signal, error, refresh);
  return [
    heading(title, purpose, session.about.builder && h("a.button.primary", { href: `#/${section}/new` }, create)),
    error,
    empty,
    list,
  ];
}
