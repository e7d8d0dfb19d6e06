// The chosen cell: what people said of it, and why the machine ranked it so.

import { get, post } from "/open/api.js";
import { fill, h, svg } from "/open/dom.js";
import { capital, moment, percent, score, verdictText } from "../format.js";
import { debounced, newestOnly } from "../timing.js";
import { button, cellPicture, chip, notify, table, tell, typed } from "../widgets.js";
import { featureName, featureValue } from "./features.js";

const EXPLAIN_AFTER_MS = 40;
const LONGEST_RATIO = { area: 8, density: 3 };
const HISTORY_COLUMNS = {
  Time: ({ given_at }) => moment(given_at),
  Person: ({ person }) => typed(person),
  Verdict: (given) => chip(verdictText(given), given.verdict),
};

export class Inspector {
  #me;
  #card;
  #drawing;
  #summary = h("div.stack");
  #verdicts = h("div.row");
  #reasons = h("div.reasons");
  #drive = button("Go to it on the glass", "G", () => this.goTo());
  element = h("aside.inspector");

  constructor(me) {
    this.#me = me;
    this.#drive.disabled = !me.has_instrument;
    if (!me.has_instrument) this.#drive.title = "This workstation has no microscope.";
  }

  show(card) {
    const isNew = card !== this.#card;
    this.#card = card;
    if (!card) return fill(this.element);
    const given = (one) => h("span", chip(verdictText(one), one.verdict), " ", typed(one.person));
    const history =
      card.place &&
      button("History", null, () => showHistory(card.place), { class: "quiet pushed" });
    fill(
      this.#verdicts,
      card.verdicts.length ? card.verdicts.map(given) : h("span.muted", "No verdict yet"),
      history,
    );
    if (!isNew) return;
    const side = this.#me.picture_um;
    const picture = h("img", {
      src: cellPicture(card.tile, card.x_px, card.y_px),
      alt: "The chosen cell",
    });
    this.#drawing = svg("svg", { viewBox: [-side / 2, -side / 2, side, side].join(" ") });
    fill(this.#summary, summary(card));
    fill(this.#reasons);
    fill(
      this.element,
      h(
        "div.portrait",
        h("figure", picture, this.#drawing, h("figcaption", `${side} µm · dashed: normal size`)),
        this.#summary,
      ),
      this.#verdicts,
      this.#reasons,
      this.#drive,
    );
    if (card.cell) this.#explainSoon(card);
  }

  async goTo() {
    if (!this.#card || this.#drive.disabled) return;
    const { tile, x_px, y_px } = this.#card;
    notify("Checking the glass, then driving to the cell…", "accent");
    await post("/instrument/go-to", { tile, x_px, y_px });
    notify("The cell is in the middle of the field.");
  }

  #explain = newestOnly(
    (card) => get(`/cells/${card.cell}/explanation`),
    (why, card) => {
      if (card !== this.#card) return;
      fill(this.#drawing, outlines(why));
      fill(
        this.#reasons,
        comparison(why),
        card.dna_index === null ? drivers(why) : byDna(),
        path(why),
      );
    },
  );

  #explainSoon = debounced(EXPLAIN_AFTER_MS, this.#explain);
}

function summary(card) {
  if (!card.cell)
    return [h("b", "Marked by hand"), h("span.muted", "The machine found no nucleus here.")];
  return [
    h("div", h("h2", "Score"), h("span.figure", score(card.score))),
    card.dna_index !== null &&
      h(
        "div",
        h("h2", "DNA index"),
        h("b", card.dna_index.toFixed(2)),
        ` (${(2 * card.dna_index).toFixed(1)}c)`,
      ),
    h("div", capital(card.kind), card.clump && ", clump", h("div.muted", `Cell ${card.cell}`)),
    card.flagged && h("b.flagged", "Flagged"),
  ];
}

/** The nucleus as it was measured, and the slide's normal one at the same scale. */
function outlines({ outline_um, area_um2 }) {
  return [
    svg("polygon", { points: outline_um.join(" ") }),
    area_um2.normal && svg("circle", { r: Math.sqrt(area_um2.normal / Math.PI) }),
  ];
}

function comparison({ area_um2, density_od }) {
  const line = (name, { value, normal }, digits, unit, longest) => [
    h(
      "div.line",
      h(
        "span",
        name,
        " ",
        h(
          "span.muted",
          value.toFixed(digits),
          normal && ` / ${normal.toFixed(digits)}`,
          ` ${unit}`,
        ),
      ),
      normal && h("b", `${(value / normal).toFixed(1)}×`),
    ),
    normal &&
      h(
        "div.ratio",
        h("span", { style: { width: percent(Math.min(1, value / normal / longest)) } }),
        h("i", { style: { left: percent(1 / longest) } }),
      ),
  ];
  return h(
    "section",
    h("h2", "Against this slide's normal nuclei"),
    line("Area", area_um2, 0, "µm²", LONGEST_RATIO.area),
    line("Density", density_od, 2, "OD", LONGEST_RATIO.density),
  );
}

function drivers({ drivers: pushes, cascade_score, second_score }) {
  const strongest = Math.max(1, ...pushes.map((push) => Math.abs(push.log_odds)));
  const line = ({ feature, value, log_odds }) =>
    h(
      "div.push",
      { title: `${feature}: ${log_odds.toFixed(2)} to the log-odds of being abnormal` },
      h("span", featureName(feature)),
      h("span.muted", featureValue(feature, value)),
      h(
        "div",
        h(log_odds > 0 ? "i.danger" : "i.good", {
          style: { width: percent(Math.abs(log_odds) / strongest / 2) },
        }),
      ),
    );
  return h(
    "section",
    h("h2", "What drove the score"),
    second_score !== null && h("p", `The network scored its picture ${score(second_score)}.`),
    h("p", `Its measurements gave ${score(cascade_score)}, chiefly by:`),
    pushes.map(line),
    h("span.muted.axis", h("span", "normal"), h("span", "abnormal")),
  );
}

function byDna() {
  return h(
    "section",
    h("h2", "What drove the score"),
    h("p", "Its DNA content, which flags a single nucleus above 5c."),
  );
}

function path({ path: tests }) {
  const step = ({ feature, value, threshold }) =>
    h(
      "li.line",
      h("span", featureName(feature)),
      h(
        "span",
        featureValue("", value),
        h("span.muted", value > threshold ? " > " : " ≤ ", featureValue(feature, threshold)),
      ),
    );
  return h("section", h("h2", "The tree's path to its kind"), h("ol", tests.map(step)));
}

async function showHistory(place) {
  tell(
    "Every verdict on this cell",
    h("div.list", table(HISTORY_COLUMNS, await get(`/places/${place}/verdicts`))),
  );
}
