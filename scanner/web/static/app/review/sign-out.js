// The sign-out form. It starts blank, or for an amendment with the signed words; never the machine's.

import { get, post } from "/open/api.js";
import { h } from "/open/dom.js";
import { area, choices, field, menu, tick, valuesOf } from "/open/forms.js";
import { caseFacts } from "../case-form.js";
import { verdictText } from "../format.js";
import { ask, chip, typed } from "../widgets.js";

const ZONE = { "": "Not stated", true: "Present", false: "Absent" };

/** What has been typed for each slide, kept while the signer takes another look at it. */
const drafts = new Map();

export async function signOut(me, slide, signed) {
  const judged = await get(`/slides/${slide.id}/gallery`, { show: "judged" });
  const version = slide.reports[0]?.version ?? 0;
  const draftKey = `${slide.id} ${version}`;
  const start = drafts.get(draftKey) ?? { ...slide.finding, examined: [], amendment_reason: "" };

  async function submit({ checked, ...finding }) {
    const seen = { case: slide.case, run: slide.result?.run ?? null, version };
    await post(`/slides/${slide.id}/reports`, { finding: { examined: [], ...finding }, ...seen });
    await signed();
  }

  const listed = (legend, name) => {
    const group = choices(legend, name, me.terms[name], [start[name]], { required: true });
    group.classList.add("listed");
    return group;
  };
  const category = listed("Interpretation", "category");
  const bethesda = h("div.stack", listed("Adequacy", "adequacy"), category);
  const words = h(
    "div.stack",
    choices("Examined", "examined[]", me.terms.examined, start.examined),
    field("Quality notes, or why it is not satisfactory", "adequacy_note", {
      value: start.adequacy_note,
    }),
    h(
      "div.pair",
      field("Specimen", "specimen", { value: start.specimen }),
      menu("Transformation zone", "transformation_zone", ZONE, `${start.transformation_zone}`),
    ),
    area("Organisms and other findings", "other_findings", start.other_findings),
    area("Comment", "comment", start.comment),
    version > 0 &&
      field("Reason for amending", "amendment_reason", {
        value: start.amendment_reason,
        required: true,
      }),
  );
  const dialog = ask(
    version ? `Amend the report on slide ${slide.slide}` : `Sign out slide ${slide.slide}`,
    version ? "Sign the amendment" : "Sign",
    submit,
    h(
      "div.sign-out",
      h("div", caseFacts({ ...slide.case, history: null })),
      tally(judged),
      bethesda,
      words,
    ),
    tick(
      [
        "I, ",
        h("b", typed(me.full_name)),
        ", have checked the identifiers. The report is frozen once signed.",
      ],
      "checked",
      { required: true },
    ),
  );

  const form = dialog.querySelector("form");
  const offerCategory = () =>
    (category.disabled = !["", "satisfactory"].includes(form.elements.adequacy.value));
  form.addEventListener("input", () => {
    offerCategory();
    drafts.set(draftKey, valuesOf(form));
  });
  offerCategory();
}

function tally(judged) {
  const groups = Map.groupBy(judged, (card) => verdictText(card.verdicts[0]));
  const chips = [...groups].map(([text, cards]) =>
    chip(`${cards.length} ${text}`, cards[0].verdicts[0].verdict),
  );
  return h(
    "div.stack",
    h("h2", "Verdicts on this slide"),
    h("div.row", chips.length ? chips : h("span.muted", "None")),
  );
}
