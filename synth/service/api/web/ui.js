// Controls and wording that the pages share.
import { errorPlace, fill, h, number } from "./viewer/dom.js";

/** Shows an error, or with none, clears the place. `clearPassing` removes it once its cause is over. */
export function report(place, error) {
  if (place.textContent !== (error?.message ?? "")) fill(place, error?.message);
  if (error?.passing) place.dataset.passing = Date.now();
  else delete place.dataset.passing;
}

/** Removes the errors of an outage that have been shown for at least so many seconds. */
export function clearPassing(seconds = 0) {
  for (const place of document.querySelectorAll("[data-passing]")) {
    if (Date.now() - place.dataset.passing >= 1000 * seconds) report(place);
  }
}

/** Runs `work` unless the control is busy already, so a double click does it once, and reports how it went. */
export async function busy(control, place, work, label) {
  if (control.ariaBusy === "true" || control.ariaDisabled === "true") return;
  const before = [...control.childNodes];
  control.ariaBusy = "true";
  if (label) fill(control, label);
  report(place);
  try {
    await work();
  } catch (error) {
    report(place, error);
    place.scrollIntoView({ block: "nearest" });
  } finally {
    control.ariaBusy = "false";
    if (label) fill(control, before);
  }
}

export function action(selector, text, place, work, busyText) {
  const button = h(selector, { type: "button", onclick: () => busy(button, place, work, busyText) }, text);
  return button;
}

export const submitting = (button, place, work, busyText) => (event) => {
  event.preventDefault();
  busy(button, place, work, busyText);
};

/** A button that asks for files, and the input behind it. `attributes` are the input's. */
export function fileButton(text, attributes, place, work, busyText = "Reading…") {
  const onchange = () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) busy(button, place, () => work(files), busyText);
  };
  const input = h("input", { type: "file", hidden: true, "aria-label": text, onchange, ...attributes });
  const button = h("button", { type: "button", onclick: () => button.ariaBusy !== "true" && input.click() }, text);
  return h("span", {}, button, input);
}

export const sleep = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

/** Calls `work` until the signal ends it, and waits the seconds that it returns between calls. */
export async function poll(signal, place, work) {
  while (!signal.aborted) {
    let seconds = 2;
    try {
      if (!document.hidden) seconds = await work();
      report(place);
    } catch (error) {
      report(place, error.passing ? null : error); // the banner tells of an outage
    }
    await sleep(seconds);
  }
}

export function openDialog(selector, label, ...children) {
  const dialog = h(selector, { "aria-label": label, onclose: () => dialog.remove() }, children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Asks before `work` is done. The dialog stays open, with the error, if that fails. */
export function ask({ heading, verb, danger, work }, ...children) {
  const [error, button] = [errorPlace(), h(danger ? "button.danger" : "button.primary", {}, verb)];
  const cancel = h("button", { type: "button", autofocus: danger, onclick: () => dialog.close() }, "Cancel");
  const onsubmit = submitting(button, error, () => work().then(() => dialog.close()));
  const dialog = openDialog(
    "dialog.prompt",
    heading,
    h("form.stack", { onsubmit }, h("h2", {}, heading), children, error, h(".row.end", {}, cancel, button)),
  );
}

export const heading = (text, below, ...actions) =>
  h("header.heading", {}, h(".grow", {}, h("h1", {}, text), below && h("p.quiet", {}, below)), h(".row", {}, actions));
export const card = (text, ...children) => h("section.card.stack", {}, text && h("h2", {}, text), children);
export const badge = (text, tone = text) => h(`span.badge.${tone}`, {}, text);
export const save = (href, download = "") => h("a", { href, download: download || true }).click();
export const date = (seconds) =>
  new Date(1000 * seconds).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function duration(seconds) {
  const [size, unit] = [
    [86400, "days"],
    [3600, "hours"],
    [60, "minutes"],
  ].find(([each]) => seconds >= 1.5 * each) ?? [1, "s"];
  return `${number(Math.max(1, Math.round(seconds / size)))} ${unit}`;
}
