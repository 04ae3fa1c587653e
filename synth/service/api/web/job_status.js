// A job's status in words.
import { badge, duration } from "./ui.js";
import { counted, h, number } from "./viewer/dom.js";

const TONES = { finished: "good", failed: "refused", cancelled: "idle" };

export const hasEnded = (job) => job.state in TONES;
export const nounOf = (job) => (job.kind === "training" ? "model" : "dataset");
export const nameOf = (job) => job.name || `${job.kind === "training" ? "Model" : "Dataset"} ${job.id}`;
export const addressOf = (job) => `#/${nounOf(job)}s/${job.id}`;
export const stateBadge = (job) =>
  job.stalled ? badge("stalled", "check") : badge(job.state, TONES[job.state] ?? "running");

export function progressText(job) {
  const left = job.seconds_left ? `, about ${duration(job.seconds_left)} left` : "";
  if (job.kind === "training")
    return job.state === "finished" ? "" : `${Math.floor(100 * job.trained)}% trained${left}`;
  if (job.state === "finished") return `${counted(job.images, "image")} of ${counted(job.trials, "trial")}`;
  if (job.images && job.state !== "fitting")
    return `${number(job.images_done)} of ${counted(job.images, "image")}${left}`;
  return job.trials ? `${job.trials_done} of ${counted(job.trials, "trial")} fitted` : "";
}

export function progressBar(job) {
  const share = job.kind === "training" ? job.trained : job.images_done / job.images;
  return !hasEnded(job) && h("progress", { "aria-label": "Progress", ...(share > 0 && { value: share }) });
}

/** The messages that call for a look: all but those that say how a file was read, or why it is not rendered. */
export const warningsOf = ({ skipped = [], notes = [] }) => [
  ...skipped,
  ...notes.filter((text) => !/^(Note on|Not rendered)/.test(text)),
];
