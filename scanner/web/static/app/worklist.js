// The pathologist's list of slides, the most urgent first.

import { post } from "/open/api.js";
import { fill, h } from "/open/dom.js";
import { field, form, menu, tick, valuesOf } from "/open/forms.js";
import { STAGES, count, day, plural, score } from "./format.js";
import { bindKeys } from "./keys.js";
import { debounced, every, newestOnly } from "./timing.js";
import { chip, focusFirstRow, meter, shownOf, statusChips, table, typed } from "./widgets.js";

const REFRESH_MS = 20_000;
const STATUSES = {
  "": "Any",
  complete: "Complete",
  incomplete: "Incomplete",
  scant: "Scant",
  unfamiliar: "Unfamiliar",
};
const STAGE_TONES = { amend: "danger", rescanned: "warning", held: "warning", signed: "good" };

const COLUMNS = {
  Priority: ({ result }) => result && priority(result.priority),
  Slide: ({ slide }) => h("b", typed(slide)),
  Patient: (item) => typed(item.case.patient_name),
  Born: (item) => typed(item.case.birth_date),
  Accession: (item) => typed(item.case.accession),
  Scan: ({ result }) => statusChips(result),
  "#Flagged": ({ result }) => result && count(result.flagged),
  "#Epithelial": ({ result }) => result && count(result.epithelial),
  "#Waiting": ({ stage, days_waiting }) =>
    stage !== "signed" && (days_waiting ? plural(days_waiting, "day") : "Today"),
  Report: ({ stage, report }) => [
    stage === "unsigned" ? h("span.muted", STAGES[stage]) : chip(STAGES[stage], STAGE_TONES[stage]),
    report && `${report.category ?? report.adequacy}, ${day(report.signed_at)}`,
  ],
};

/** Kept while slides are opened, so that the list is as it was left. */
let filters = {};

export async function worklistPage({ signal }) {
  const list = h("div.list");
  const total = h("span.muted");
  const refresh = newestOnly(load, (found) => {
    const focused = [...list.querySelectorAll("tbody tr")].indexOf(document.activeElement);
    const drawn = table(COLUMNS, found.slides, {
      open,
      tone,
      empty: "No slide is waiting, or none matches.",
    });
    fill(total, shownOf(found.slides.length, found.total, "slide"));
    if (drawn.isEqualNode(list.firstChild)) return;
    fill(list, drawn).querySelectorAll("tbody tr")[focused]?.focus();
  });
  const search = field("Search", "search", {
    type: "search",
    placeholder: "Barcode, name, accession or birth date",
    value: filters.search,
  });
  const controls = form(
    () => refresh().then(() => focusFirstRow(list)),
    search,
    menu("Report", "stage", { "": "Waiting", ...STAGES }, filters.stage),
    menu("Scan", "status", STATUSES, filters.status),
    tick("With flagged cells", "flagged", { checked: filters.flagged }),
  );
  const refreshSoon = debounced(120, refresh);
  controls.classList.add("filters");
  controls.addEventListener("input", () => {
    filters = valuesOf(controls);
    refreshSoon();
  });

  await refresh();
  list.querySelector("tr[tabindex]")?.setAttribute("autofocus", "");
  bindKeys(signal, "Worklist", [
    [["/"], "Search; Enter goes on to the list", () => search.focus()],
  ]);
  every(REFRESH_MS, signal, refresh);
  return h("div.page", h("header", h("h1", "Worklist"), total, controls), list);
}

/** The head of the list as it was last filtered, other than this slide. */
export async function openNextSlide(afterId) {
  const next = (await load()).slides.find((item) => item.id !== afterId);
  location.hash = next ? `#/slides/${next.id}` : "#/worklist";
}

function load() {
  const { stage, ...rest } = filters;
  return post("/worklist", { ...rest, stages: stage && [stage] });
}

function open(item) {
  location.hash = `#/slides/${item.id}`;
}

function tone({ result }) {
  return result?.simulated ? "simulated" : result?.status !== "complete" && "warning";
}

function priority(value) {
  return h("span.priority", meter(value, value >= 0.5 ? "danger" : "plain"), score(value));
}
