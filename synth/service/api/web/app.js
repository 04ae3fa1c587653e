// Text from the server only ever becomes text nodes.
const PAGE = 12;
const $ = (id) => document.getElementById(id);
const folder = [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
const recordings = new Map(); // each usable upload's id, and the note in its row
const rows = new Map();
let about, shown, examining = Promise.resolve();

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function tell(text) {
  Object.assign($("message"), { textContent: text, hidden: !text });
}

const guarded = (action) => async (event) => {
  event?.preventDefault();
  tell("");
  await action(event).catch((error) => tell(error.message));
};

async function api(path, options = {}) {
  const response = await fetch(path, { ...options, headers: { ...options.headers, Authorization: `Bearer ${sessionStorage.token}` } });
  const answer = response.status === 204 ? null : await response.json();
  if (!response.ok) throw new Error(typeof answer.detail === "string" ? answer.detail : JSON.stringify(answer.detail));
  return answer;
}

async function signIn() {
  about = await api("about");
  $("scene").replaceChildren(...about.scenes.map((name) => new Option(name, name, false, name === "default")));
  $("skeleton").replaceChildren(...about.skeletons.map((name) => new Option(name)));
  $("files").accept = about.suffixes.join();
  $("build").hidden = !about.builder;
  $("sign-in").hidden = true;
  document.querySelector("main").hidden = false;
  watch();
}

function describe(person) {
  if (person.problem) return person.problem.split("\n")[0];
  if (person.needs_static_trial) return `${person.marker_set}; needs its static trial`;
  const { marker_rms_mm: error, valid_share: valid } = person.fit;
  return `${person.verdict}: ${person.marker_set}, ${person.markers} markers, ${error.toFixed(1)} mm RMS, ${Math.round(100 * valid)}% of frames valid`;
}

async function add(file) {
  const note = element("span", { className: "quiet" }, "uploading…");
  const row = element("details", {}, element("summary", {}, element("strong", {}, file.name), note));
  $("recordings").append(row);
  try {
    const { id } = await api(`recordings?${new URLSearchParams({ name: file.name, folder })}`, { method: "POST", body: file });
    note.textContent = "fitting…";
    const found = await (examining = examining.catch(() => {}).then(() => api(`recordings/${id}`)));
    const usable = found.people.some((person) => !person.problem);
    const doubtful = found.people.some((person) => person.verdict !== "good" && !person.needs_static_trial);
    Object.assign(note, { textContent: found.people.map(describe).join(" | "), className: doubtful ? "bad" : "quiet" });
    row.open = usable && doubtful;
    row.append(element("p", {}, `${found.duration} s at ${found.rate} Hz, in ${found.units}, ${found.up} up`));
    for (const person of found.people) {
      if (person.fit) row.append(...person.warnings.map((warning) => element("p", { className: "bad" }, warning)));
      if (person.fit) row.append(element("img", { src: person.fit.picture, alt: "The markers on the fitted body" }));
      const labels = Object.entries(person.labels).filter(([, meaning]) => !meaning.includes("computed"));
      row.append(element("ul", { className: "labels" }, ...labels.map(([label, meaning]) => element("li", {}, `${label} → ${meaning}`))));
    }
    if (usable) recordings.set(id, note);
    else await api(`recordings/${id}`, { method: "DELETE" });
    $("start").disabled = !recordings.size;
  } catch (error) {
    Object.assign(note, { textContent: error.message, className: "bad" });
  }
}

async function remove(job) {
  await api(`jobs/${job}`, { method: "DELETE" });
  const kept = new Set((await api("recordings")).map((upload) => upload.id));
  for (const [id, note] of recordings) if (!kept.has(id)) recordings.delete(id), (note.textContent = "deleted with its job");
  $("start").disabled = !recordings.size;
}

function newRow(id) {
  const button = (text, action) => element("button", { className: "plain", onclick: guarded(action) }, text);
  const post = (verb) => async () => update(await api(`jobs/${id}/${verb}`, { method: "POST" }));
  const parts = {
    state: element("span", {}),
    bar: element("progress", {}),
    pace: element("span", { className: "quiet" }),
    problems: element("div", { className: "bad" }),
    cancel: button("Cancel", post("cancel")),
    resume: button("Resume", post("resume")),
    remove: button("Delete", async () => confirm("Delete this job, its dataset, and the recordings that no other job uses?") && remove(id)),
  };
  const buttons = element("nav", {}, button("Images", () => browse(id, 0)), parts.cancel, parts.resume, parts.remove);
  parts.row = element("div", { className: "job" }, element("code", {}, id), parts.state, parts.bar, parts.pace, buttons, parts.problems);
  $("jobs").prepend(parts.row);
  return rows.set(id, parts).get(id);
}

function update(job) {
  const row = rows.get(job.id) ?? newRow(job.id);
  const halted = ["failed", "cancelled"].includes(job.state);
  const left = job.seconds_left < 90 ? `${Math.round(job.seconds_left)} s` : `${Math.round(job.seconds_left / 60)} min`;
  row.job = job;
  row.state.textContent = job.state;
  Object.assign(row.bar, { max: job.images ?? 1, value: job.images_done });
  row.pace.textContent = job.images ? `${job.images_done} of ${job.images}` : `${job.trials_done} of ${job.trials} trials fitted`;
  if (job.seconds_left) row.pace.append(`, ${job.images_per_second.toFixed(1)}/s, ${left} left`);
  row.problems.textContent = [job.error, job.stalled, ...(job.skipped ?? []), ...(job.notes ?? [])].filter(Boolean).map((text) => text.split("\n")[0]).join("\n");
  row.cancel.hidden = !about.builder || halted || job.state === "finished";
  row.resume.hidden = !about.builder || !halted;
  row.remove.hidden = !about.builder;
}

async function watch() {
  try {
    const jobs = await api("jobs");
    jobs.forEach(update);
    for (const [id, { row }] of rows) if (!jobs.some((job) => job.id === id)) row.remove(), rows.delete(id);
    $("no-jobs").hidden = jobs.length > 0;
    const job = rows.get(shown?.id)?.job;
    $("browser").hidden = !job;
    if (job) {
      $("get").disabled = job.state !== "finished";
      $("next").disabled = shown.start + PAGE >= job.images_done;
      if ($("tiles").children.length < Math.min(PAGE, job.images_done - shown.start)) await browse(shown.id, shown.start);
    }
  } catch (error) {
    tell(error.message);
  }
  setTimeout(watch, 1000);
}

async function browse(id, start) {
  shown = { id, start };
  const images = await api(`jobs/${id}/previews?start=${start}&count=${PAGE}`);
  const caption = ({ scene, light, distance }) => element("figcaption", {}, `${scene}, ${light} light, ${distance} m`);
  $("tiles").replaceChildren(...images.map((image) => element("figure", {}, element("img", { src: image.picture, alt: image.path }), caption(image.conditions))));
  $("shown-job").textContent = id;
  $("previous").disabled = start === 0;
  $("browser").hidden = false;
}

$("sign-in").onsubmit = guarded(() => ((sessionStorage.token = $("token").value.trim()), signIn()));
$("files").onchange = () => [...$("files").files].forEach(add);
$("drop").ondragover = (event) => event.preventDefault();
$("drop").ondrop = guarded(async (event) => [...event.dataTransfer.files].forEach(add));
$("previous").onclick = guarded(() => browse(shown.id, shown.start - PAGE));
$("next").onclick = guarded(() => browse(shown.id, shown.start + PAGE));
$("format").onchange = () => ($("skeleton").disabled = $("occluded").disabled = !$("format").value);
$("new-job").onsubmit = guarded(async () => {
  const job = { recordings: [...recordings.keys()], scene: $("scene").value, count: $("count").valueAsNumber, sequence: $("sequence").checked };
  const status = await api("jobs", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(job) });
  update(status);
  await browse(status.id, 0);
});
$("download").onsubmit = guarded(async () => {
  const choice = $("format").value ? { format: $("format").value, skeleton: $("skeleton").value, occluded: $("occluded").value } : {};
  const query = new URLSearchParams({ ...choice, ...(await api(`jobs/${shown.id}/signature`)) });
  element("a", { href: `jobs/${shown.id}/archive?${query}`, download: "" }).click();
});
signIn().catch(() => ($("sign-in").hidden = false));
