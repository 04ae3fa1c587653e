// Signs the user in, and shows the page that the address names.
import { api, session, UNREACHABLE } from "./api.js";
import { extensionForm } from "./extension_form.js";
import { jobForm } from "./job_form.js";
import { jobList } from "./job_list.js";
import { jobPage } from "./job_page.js";
import { libraryPage } from "./library_page.js";
import { trainingForm } from "./training_form.js";
import { clearPassing, heading, report, sleep, submitting } from "./ui.js";
import { errorPlace, fill, h } from "./viewer/dom.js";

const $ = (id) => document.getElementById(id);
const main = document.querySelector("main");
const SECTIONS = { datasets: "Datasets", models: "Models", recordings: "Recordings" };
/** Each address, its page, and whether that needs the full token. A page gets an abort signal and the groups. */
const PAGES = [
  [/^(datasets|models)$/, jobList],
  [/^recordings$/, libraryPage, true],
  [/^datasets\/new$/, jobForm, true],
  [/^datasets\/(\w+)\/extend$/, extensionForm, true],
  [/^models\/new(?:\/(\w+))?$/, trainingForm, true],
  [/^(?:datasets|models)\/(\w+)(?:\/\w+)?$/, jobPage],
];
/** The error of an outage that was too short for the banner stays long enough to be read. */
const SHORT_OUTAGE_SECONDS = 10;
let shown = null;

async function route() {
  if (!session.about) return;
  const path = location.hash.replace(/^#\/?/, "") || "datasets";
  const [pattern, page, forBuilders] = PAGES.find(([each]) => each.test(path)) ?? [];
  const groups = pattern?.exec(path).slice(1) ?? [];
  const key = [pattern, ...groups].join();
  if (shown?.key === key && !shown.failed) return; // another tab of the same page
  shown?.leaving.abort();
  const own = { key, leaving: new AbortController() };
  shown = own;
  const sections = Object.entries(SECTIONS).filter(([name]) => session.about.builder || name !== "recordings");
  fill(
    $("sections"),
    sections.map(([name, text]) =>
      h("a", { href: `#/${name}`, "aria-current": path.startsWith(name) && "page" }, text),
    ),
  );
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  let content;
  try {
    if (!page) throw new Error("There is no page at this address.");
    if (forBuilders && !session.about.builder) throw new Error("This page needs the full token.");
    content = await page(own.leaving.signal, ...groups);
  } catch (error) {
    content = [heading("This page cannot be shown"), errorPlace()];
    report(content[1], error);
    own.failed = error.passing;
  }
  if (shown !== own) return;
  fill(main, content);
  document.title = `${main.querySelector("h1")?.textContent} · mocap-synth`;
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
}

function showSignIn(open) {
  $("sign-in").hidden = !open;
  main.hidden = $("sections").hidden = $("sign-out").hidden = open;
  if (open) $("token").focus();
}

/** After a token has stopped working, the page is as it was left, unless the new token has other rights. */
async function signIn() {
  const about = await api("about");
  if (about.builder !== session.about?.builder && shown) shown.failed = true;
  session.about = about;
  $("token").value = "";
  showSignIn(false);
  clearPassing();
  await route();
}

async function watchHealth() {
  const health = await fetch("health")
    .then((answer) => answer.json())
    .catch(() => ({ problem: UNREACHABLE }));
  if (!health.problem) clearPassing($("outage").textContent ? 0 : SHORT_OUTAGE_SECONDS);
  report(
    $("outage"),
    health.problem && { message: `${health.problem} This page goes on by itself when that is over.` },
  );
  if (!session.about && sessionStorage.getItem("token")) await signIn().catch(() => {});
  else if (!health.problem && shown?.failed && !main.hidden) await route();
  await sleep(2);
  watchHealth();
}

session.addEventListener("refused", () => {
  sessionStorage.removeItem("token");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  report($("refusal"), { message: "The token has stopped working. Sign in again." });
  showSignIn(true);
});
$("sign-in").onsubmit = submitting($("sign-in").querySelector("button"), $("refusal"), async () => {
  const token = $("token").value.trim();
  const unknown = new Error("The service does not know that token. Copy it again.");
  if (/[^ -~\xa0-\xff]/.test(token)) throw unknown;
  sessionStorage.setItem("token", token);
  await signIn().catch((error) => Promise.reject(error.status === 401 ? unknown : error));
});
$("sign-out").onclick = () => {
  sessionStorage.clear();
  location.reload();
};
addEventListener("hashchange", route);
if (!sessionStorage.getItem("token")) showSignIn(true);
watchHealth();
