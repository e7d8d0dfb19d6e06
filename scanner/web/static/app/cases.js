// Slides and their cases: typing and importing them, and refiling a scan.

import { post } from "/open/api.js";
import { fill, h } from "/open/dom.js";
import { field, form, menu, tick } from "/open/forms.js";
import { caseFacts, editCase } from "./case-form.js";
import { moment, plural } from "./format.js";
import { bindKeys } from "./keys.js";
import { debounced, newestOnly } from "./timing.js";
import {
  ask,
  button,
  chip,
  focusFirstRow,
  notify,
  shownOf,
  statusChips,
  table,
  typed,
} from "./widgets.js";

const DATE_ORDERS = { "": "Refuse it", true: "Day first", false: "Month first" };
const COLUMNS = {
  Slide: ({ slide }) => h("b", typed(slide)),
  Patient: (filed) => typed(filed.case.patient_name),
  Born: (filed) => typed(filed.case.birth_date),
  "Patient ID": (filed) => typed(filed.case.patient_id),
  Accession: (filed) => typed(filed.case.accession),
  Scan: ({ result }) => statusChips(result),
};

const lookUp = (barcode) => post("/slides/look-up", { barcode });

export async function casesPage({ me, signal }) {
  const isTechnician = me.roles.includes("technician");
  const list = h("div.list");
  const total = h("span.muted");
  const side = h("aside.panel", h("p.empty", "Choose a slide to see its case and its scans."));
  const search = field("Search", "search", {
    type: "search",
    placeholder: "Barcode, name or accession",
  });

  const refresh = newestOnly(
    () => post("/slides/search", { search: search.control.value }),
    (found) => {
      fill(total, shownOf(found.slides.length, found.total, "slide"));
      const open = ({ slide }) => show(slide);
      fill(list, table(COLUMNS, found.slides, { open, empty: "No slide or case matches." }));
    },
  );
  const show = newestOnly(lookUp, (filed) => {
    const changed = () => Promise.all([refresh(), show(filed.slide)]);
    const edit = button("Edit case", null, () => editCase(filed, changed));
    const canReview = filed.id && me.roles.includes("pathologist");
    fill(
      side,
      h("div.row", h("h1", typed(filed.slide)), statusChips(filed.result)),
      caseFacts(filed.case),
      h("div.row", edit, canReview && h("a", { href: `#/slides/${filed.id}` }, "Review")),
      filed.scans.length > 0 && h("h2", "Scans"),
      filed.scans.map((scan) => scanEntry(scan, isTechnician && changed)),
    );
    edit.focus();
  });

  function newCase() {
    const submit = async ({ barcode }) => {
      const filed = await lookUp(barcode);
      editCase(filed, () => Promise.all([refresh(), show(barcode)]));
    };
    ask("New case", "Continue", submit, field("Slide's barcode", "barcode", { required: true }));
  }

  const controls = form(
    () => refresh().then(() => focusFirstRow(list)),
    search,
    button("New case", "N", newCase),
    isTechnician && button("Import worklist", null, () => importWorklist(refresh)),
  );
  controls.classList.add("filters");
  controls.addEventListener("input", debounced(120, refresh));
  await refresh();
  bindKeys(signal, "Cases", [
    [["/"], "Search; Enter goes on to the list", () => search.focus()],
    [["N"], "Enter a new case", newCase],
  ]);
  return h("div.page", h("header", h("h1", "Cases"), total, controls), h("div.split", list, side));
}

function scanEntry(scan, changed) {
  return h(
    "div.row",
    moment(scan.started_at),
    scan.imported && chip("Imported"),
    changed && [
      button("Reassign", null, () => reassign(scan, changed), { class: "pushed" }),
      button("Void", null, () => voidScan(scan, changed), { class: "danger" }),
    ],
  );
}

const reason = () => field("Reason, for the log", "reason", { required: true });

function reassign(scan, changed) {
  ask(
    "Reassign the scan",
    "Reassign",
    (values) => post(`/scans/${scan.id}/reassign`, values).then(changed),
    h(
      "p.muted",
      "Its verdicts move with it. A signed report on either slide is marked for amendment.",
    ),
    field("Right barcode", "barcode", { required: true }),
    reason(),
    tick("Confirm: that barcode has a scan of the same glass already", "rescan"),
  );
}

function voidScan(scan, changed) {
  ask(
    "Void the scan",
    "Void",
    (values) => post(`/scans/${scan.id}/void`, values).then(changed),
    h("p.muted", "It leaves every list. A signed report on the slide is marked for amendment."),
    reason(),
  );
}

function importWorklist(changed) {
  const submit = async ({ file, ...options }) => {
    const { cases } = await post("/cases/import", file, options);
    notify(`Imported ${plural(cases, "case")}.`);
    await changed();
  };
  ask(
    "Import a worklist",
    "Import",
    submit,
    h(
      "p.muted",
      "A CSV file with a barcode column, and any of accession, patient ID, name, birth date and history.",
    ),
    field("File", "file", { type: "file", accept: ".csv,.tsv,.txt", required: true }),
    menu("A date like 01/02/1980", "day_first", DATE_ORDERS),
    tick("Replace stored values that differ", "replace"),
  );
}
