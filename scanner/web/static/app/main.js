// The frame round every page, and the routes. A page is `async ({me, signal, ...}) => element`.

import { get, post, put, Refusal } from "/open/api.js";
import { fill, h } from "/open/dom.js";
import { field, newPassword } from "/open/forms.js";
import { adminPage, logPage } from "./admin.js";
import { apiPage } from "./api-page.js";
import { casesPage } from "./cases.js";
import { cellsPage } from "./cells.js";
import { bindKeys, showKeys } from "./keys.js";
import { reviewPage } from "./review/page.js";
import { scanPage } from "./scan/page.js";
import { every } from "./timing.js";
import { ask, notify } from "./widgets.js";
import { worklistPage } from "./worklist.js";

const PAGES = {
  worklist: { title: "Worklist", roles: ["pathologist"], draw: worklistPage },
  scan: { title: "Scan", roles: ["technician"], draw: scanPage },
  cases: { title: "Cases", roles: ["technician", "pathologist"], draw: casesPage },
  cells: { title: "Cells", roles: ["pathologist"], draw: cellsPage },
  accounts: { title: "Accounts", roles: ["admin"], draw: adminPage },
  log: { title: "Audit log", roles: ["admin"], draw: logPage },
  slides: { title: "Review", draw: reviewPage },
  api: { title: "API", draw: apiPage },
};
const SESSION_CHECK_MS = 60_000;

const me = await get("/me");
const main = document.querySelector("main");
const tabs = Object.keys(PAGES).filter((name) =>
  PAGES[name].roles?.some((role) => me.roles.includes(role)),
);
let leaving = new AbortController();

async function route() {
  const address = new URL(location.hash.slice(1), location.origin);
  const [, name, id] = address.pathname.split("/");
  if (!Object.hasOwn(PAGES, name)) return location.replace(`#/${tabs[0]}`);
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.title = `${PAGES[name].title} · papscan`;
  drawBar(name);
  fill(main); // one patient's slide must never stand under another's address
  const page = await PAGES[name]
    .draw({ me, signal, id: Number(id), query: address.searchParams, reload: route })
    .catch((error) => (error instanceof Refusal ? problemPage(error) : Promise.reject(error)));
  if (signal.aborted) return;
  fill(main, page);
  page.querySelector("[autofocus]")?.focus({ preventScroll: true });
}

function problemPage(refusal) {
  return h("div.page", h("p.problem", refusal.message));
}

function drawBar(current) {
  const link = (name) =>
    h("a", { href: `#/${name}`, "aria-current": name === current && "page" }, PAGES[name].title);
  fill(
    document.querySelector("#bar"),
    h("span.brand", h("img", { src: "/open/icon.svg", alt: "" }), "papscan"),
    h("nav", tabs.map(link)),
    h("span.pushed.muted.lab", me.lab && [h("bdi", me.lab), " · "], "Research use only"),
    h("nav", link("api")),
    h("button.quiet", { onclick: showKeys }, "Keys", h("kbd", "?")),
    h("button.quiet", { onclick: changePassword, title: "Change password" }, me.full_name),
    h("button.quiet", { onclick: leave }, "Log off"),
  );
}

function changePassword() {
  const submit = (values) => put("/me/password", values).then(() => notify("Password changed."));
  const current = field("Current password", "current", { type: "password", required: true });
  ask("Change your password", "Change", submit, current, newPassword());
}

async function leave() {
  await post("/sign-off");
  location.replace("/sign-in");
}

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  notify(event.reason.message, "bad");
});
addEventListener("hashchange", route);
// A session that has run out takes the patient off the screen.
every(SESSION_CHECK_MS, new AbortController().signal, () => get("/me"));
bindKeys(undefined, "Everywhere", [
  [["?"], "List the keys", showKeys],
  [tabs.map((_, n) => `Alt+${n + 1}`), "Go to a page", (n) => (location.hash = `#/${tabs[n]}`)],
]);
route();
