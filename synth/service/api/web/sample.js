// A few images of a job before it is started, and how long the whole would take.
import { api, post, remove } from "./api.js";
import { hasEnded, progressBar, progressText, warningsOf } from "./job_status.js";
import { duration, openDialog, sleep } from "./ui.js";
import { counted, fill, h } from "./viewer/dom.js";

const USUAL_COUNT = 1000;
const look = ({ name, description, count, splits, ...others }) => JSON.stringify(others);

function thumbnail({ picture }, place) {
  const image = () => h("img", { src: picture, alt: `Sample ${place + 1}` });
  const enlarge = () => {
    const dialog = openDialog(
      "dialog.enlarged",
      "Sample",
      h("button", { onclick: () => dialog.close(), title: "Close" }, image()),
    );
  };
  return h("button.tile", { type: "button", onclick: enlarge }, image());
}

export function samplePanel(signal) {
  const [state, images, estimate] = [h(".stack", { role: "status" }), h(".samples"), h("p.estimate")];
  let made = null;

  /** Gives the estimate for the job as it is now. */
  function update(job) {
    if (!made) return;
    const { seconds_per_image: seconds, workers } = made.pace;
    const count = job.count ?? USUAL_COUNT;
    const what = `${job.sequence && !job.count ? "every " : ""}${counted(count, "image")}`;
    const stale = look(job) !== made.look;
    images.classList.toggle("stale", stale);
    fill(
      estimate,
      stale
        ? "The settings have changed since this sample."
        : h("strong", {}, `About ${duration((count * seconds) / Math.max(workers, 1))} for ${what}`),
      !stale && h("small.quiet", {}, `${seconds.toPrecision(2)} s an image, on ${counted(workers, "worker")}`),
    );
  }

  async function render(job) {
    let status = await post("samples", job);
    const path = `jobs/${status.id}`;
    const discard = () => remove(path).catch(() => {}); // the service drops old samples too
    try {
      while (!hasEnded(status) && !signal.aborted) {
        fill(
          state,
          progressBar(status),
          h("small.quiet", {}, status.stalled ?? (progressText(status) || "Reading the recordings")),
        );
        await sleep(0.7);
        status = await api(path);
      }
      if (signal.aborted) return;
      if (status.state !== "finished")
        throw new Error([status.error ?? "The sample was stopped.", ...status.skipped].join("\n"));
      fill(images, (await api(`${path}/previews?count=8`)).map(thumbnail));
      made = { pace: await api(`${path}/pace`), look: look(job) };
    } finally {
      fill(state, status.error ? [] : warningsOf(status).map((text) => h("p.notice.check", {}, text.split("\n")[0])));
      discard();
    }
  }
  return { nodes: [state, images, estimate], render, update };
}
