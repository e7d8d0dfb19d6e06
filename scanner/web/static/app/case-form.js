// Entering a slide's case, from wherever the slide is shown.

import { put } from "/open/api.js";
import { h } from "/open/dom.js";
import { area, field } from "/open/forms.js";
import { age, day } from "./format.js";
import { ask, facts, typed } from "./widgets.js";

export function editCase({ slide, case: seen }, saved) {
  const submit = (values) =>
    put("/cases", { barcode: slide, case: values, replacing: seen }).then(saved);
  const text = (label, name, more) => field(label, name, { value: seen[name], ...more });
  ask(
    `Case of slide ${slide}`,
    "Save",
    submit,
    text("Patient's name", "patient_name"),
    h(
      "div.pair",
      text("Birth date", "birth_date", { type: "date", min: "1900-01-01", max: day(Date.now()) }),
      text("Patient ID", "patient_id"),
    ),
    text("Accession", "accession"),
    area("History", "history", seen.history, { rows: 3 }),
  );
}

export function born({ birth_date }) {
  return typed(birth_date && `${birth_date} (${age(birth_date)} y)`);
}

export function caseFacts(details) {
  return facts(
    ["Patient", h("b", typed(details.patient_name))],
    ["Born", born(details)],
    ["Patient ID", typed(details.patient_id)],
    ["Accession", typed(details.accession)],
    details.history && ["History", typed(details.history)],
  );
}
