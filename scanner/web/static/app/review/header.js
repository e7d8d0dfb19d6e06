// Whose slide this is, what must not be overlooked about it, and what can be done with it.

import { download, post, url } from "/open/api.js";
import { h } from "/open/dom.js";
import { choices, field } from "/open/forms.js";
import { born, editCase } from "../case-form.js";
import { STAGES, capital, count, day, moment, score } from "../format.js";
import { bindKeys } from "../keys.js";
import { ask, button, chip, notify, typed } from "../widgets.js";
import { openNextSlide } from "../worklist.js";
import { signOut } from "./sign-out.js";

const EXPORTS = {
  "ome.tif": "Whole image, OME-TIFF",
  tif: "Whole image, TIFF for OpenSlide",
  geojson: "Outlines and verdicts, GeoJSON for QuPath",
  csv: "Cells with all features, CSV",
};

export function slideHeader({ me, slide, signal, reload, settled }) {
  const deeds = [
    ["C", "Case", "Edit the case", () => editCase(slide, reload)],
    ["E", "Export", "Export the slide", () => exportSlide(slide)],
    ["H", "Hold", "Hold for a second reviewer", () => hold(slide, reload)],
    ["P", "PDF", "Save the report", () => settled().then(() => saveReport(slide))],
    [
      "S",
      slide.reports.length ? "Amend" : "Sign out",
      "Sign out, or amend",
      () => settled().then(() => signOut(me, slide, reload)),
    ],
  ];
  const next = () => settled().then(() => openNextSlide(slide.id));
  bindKeys(signal, "Slide", [
    ...deeds.map(([key, , description, deed]) => [[key], description, deed]),
    [["J"], "Open the next slide of the worklist", next],
  ]);
  const buttons = deeds.map(([key, label, , deed]) =>
    button(label, key, deed, { class: key === "S" && "primary" }),
  );
  return h(
    "header",
    h("div.case", identity(slide), h("div.row.pushed", buttons)),
    background(slide),
    banners(me, slide, next),
  );
}

function identity({ slide, case: details, result }) {
  const fact = (name, value) => h("div", h("dt", name), h("dd", value));
  return [
    h(
      "h1",
      details.patient_name
        ? typed(details.patient_name)
        : h("span.muted", result?.simulated ? "No patient" : "No name entered"),
    ),
    h(
      "dl",
      details.birth_date && fact("Born", born(details)),
      details.patient_id && fact("Patient ID", typed(details.patient_id)),
      details.accession && fact("Accession", typed(details.accession)),
      fact("Slide", h("b", typed(slide))),
      result && [fact("Priority", score(result.priority)), fact("Flagged", count(result.flagged))],
    ),
  ];
}

function background({ case: details, patient_slides, result }) {
  const obscured = result?.details.obscured_share;
  const item = (name, ...value) => h("span", h("span.muted", `${name} `), value);
  return h(
    "div.background",
    details.history && item("History", typed(details.history)),
    patient_slides.length > 0 && item("Other slides", patient_slides.map(otherSlide)),
    result &&
      h(
        "span.pushed.muted",
        `Scanned ${moment(result.scanned_at)} · run ${result.run ?? "none"} · ${result.status}, `,
        `${result.tiles_done} of ${result.tiles_planned} tiles · about ${count(result.epithelial)} epithelial cells`,
        obscured >= 0.01 && ` · ${Math.round(100 * obscured)}% obscured`,
      ),
  );
}

function otherSlide({ id, slide, result, report }) {
  const tone = report?.category ? (report.category === "NILM" ? "good" : "danger") : "plain";
  const finding = report
    ? (report.category ?? report.adequacy)
    : STAGES[result ? "unsigned" : "unscanned"];
  const date = report?.signed_at ?? result?.scanned_at;
  return h(
    "a",
    { href: `#/slides/${id}`, title: slide },
    date ? day(date) : typed(slide),
    " ",
    chip(finding, tone),
  );
}

function banners(me, slide, next) {
  const { result, hold: held, stage, reports } = slide;
  const banner = (tone, title, ...text) => h(`div.banner.${tone}`, h("b", title), text);
  const isComplete = result?.status === "complete";
  return [
    result?.simulated &&
      banner("simulated", "Simulated", "This is no patient's slide. Its report is for practice."),
    result &&
      !isComplete &&
      banner(
        "warning",
        capital(result.status),
        h("span", result.notes.join(" "), " A negative report needs the glass."),
      ),
    isComplete && result.notes.length > 0 && banner("plain", "Note", result.notes.join(" ")),
    held &&
      banner("warning", STAGES.held, h("span", typed(held.person), " asks: ", typed(held.reason))),
    stage === "amend" && banner("danger", STAGES.amend, reports[0].needs_amendment),
    stage === "rescanned" &&
      banner("warning", STAGES.rescanned, "It was signed before these tiles were taken."),
    reports.length > 0 &&
      banner(
        "good",
        "Signed",
        h("span", describeReport(me, reports[0])),
        h("span.pushed"),
        reports.map(({ version }) =>
          button(`Version ${version}`, null, () => saveReport(slide, version)),
        ),
        button("Next slide", "J", next),
      ),
  ];
}

function describeReport({ terms }, { category, adequacy, person, signed_at }) {
  return [
    terms.category[category] ?? terms.adequacy[adequacy],
    " · ",
    typed(person),
    `, ${moment(signed_at)}`,
  ];
}

function saveReport({ id, slide }, version) {
  return download(
    `${slide}${version ? `-v${version}` : ""}.pdf`,
    url(`/slides/${id}/report.pdf`, { version }),
  );
}

function exportSlide({ id, slide }) {
  const submit = async ({ ending }) => {
    const headers = await download(`${slide}.${ending}`, url(`/slides/${id}/export/${ending}`));
    const cautions = headers.get("X-Cautions");
    notify(`The export is in your downloads. ${cautions}`, cautions ? "warning" : "good");
  };
  const formats = choices("Format", "ending", EXPORTS, [], { required: true });
  formats.classList.add("listed");
  ask(
    "Export the slide",
    "Export",
    submit,
    formats,
    h("p.muted", "It carries no patient's name. A whole image takes up to a minute."),
  );
}

function hold({ id }, changed) {
  ask(
    "Hold for a second reviewer",
    "Hold",
    (values) => post(`/slides/${id}/hold`, values).then(changed),
    h("p.muted", "Another pathologist will then have to sign this slide."),
    field("What they should look for", "reason", { required: true }),
  );
}
