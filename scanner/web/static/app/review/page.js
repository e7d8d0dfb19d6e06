// Reviewing one slide: the gallery, the whole image and the chosen cell, worked from the keyboard.

import { get } from "/open/api.js";
import { fill, h } from "/open/dom.js";
import { VERDICTS, capital } from "../format.js";
import { ARROWS, DIRECTIONS, bindKeys } from "../keys.js";
import { debounced } from "../timing.js";
import { button, notify } from "../widgets.js";
import { dnaPlots, markInPlot } from "./dna.js";
import { Gallery } from "./gallery.js";
import { slideHeader } from "./header.js";
import { Inspector } from "./inspector.js";
import { Verdicts } from "./verdicts.js";
import { Viewer } from "./viewer.js";

const VERDICT_KEYS = ["A", "B", "N", "U"];
const FOLLOW_AFTER_MS = 90;

export async function reviewPage({ me, id, query, signal, reload }) {
  const [slide, cards] = await Promise.all([get(`/slides/${id}`), get(`/slides/${id}/gallery`)]);
  const verdicts = new Verdicts(me.username, redraw);
  const header = slideHeader({ me, slide, signal, reload, settled: () => verdicts.settled() });
  if (!slide.result) return h("div.review", header, h("p.empty", "This slide has no scan."));

  const gallery = new Gallery(slide, cards, { chosen, opened: showInContext });
  const viewer = new Viewer(slide.result, signal, gallery.loaded(), {
    pickCell,
    pickCard: (card) => gallery.include(card),
  });
  const inspector = new Inspector(me);
  const plots = h("div");
  const grades = Object.keys(me.terms.grade);
  const follow = debounced(FOLLOW_AFTER_MS, () => viewer.follow());

  function chosen(card) {
    inspector.show(card);
    viewer.point(gallery.cards, card);
    markInPlot(plots, card);
    follow();
  }

  function redraw(card) {
    gallery.redraw(card);
    inspector.show(gallery.current);
    viewer.point(gallery.cards, gallery.current);
  }

  function showInContext() {
    viewer.visit();
  }

  async function pickCell(cell) {
    await verdicts.settled();
    gallery.include(await get(`/slides/${id}/cells/${cell}`));
  }

  async function judge(verdict, grade) {
    const card = gallery.current;
    if (viewer.isMarking) return judgeMark(verdict, grade);
    if (!card) return;
    if (viewer.isElsewhere) return remindOfChosen();
    verdicts.give(card, verdict, grade);
    if (verdict && !gallery.step(1, 0))
      notify("That was the last cell here. L shows more; S signs out.");
  }

  /** Someone who is looking at another cell has not meant the gallery's. */
  function remindOfChosen() {
    viewer.visit();
    notify(
      "No verdict was given, since the chosen cell was out of view. Press again, or M to mark another.",
      "warning",
    );
  }

  async function judgeMark(verdict, grade) {
    if (!verdict) return;
    const mark = await viewer.takeMark();
    gallery.include(await verdicts.mark(id, mark, verdict, grade));
  }

  function undo() {
    const card = verdicts.undo();
    if (card) gallery.include(card);
    else notify("There is nothing to undo.");
  }

  async function plotDna(figures) {
    const showRange = (from, to) => gallery.load("dna", { min_dna_index: from, max_dna_index: to });
    fill(plots, dnaPlots(figures, await get(`/slides/${id}/dna`), { showRange, pickCell }));
    markInPlot(plots, gallery.current);
  }

  function arrow(direction) {
    if (viewer.isMarking) viewer.nudge(DIRECTIONS[direction]);
    else gallery.step(...DIRECTIONS[direction]);
  }

  const judgeAs = (n) => judge(Object.keys(VERDICTS)[n]);
  const gradeAs = (n) => judge("abnormal", grades[n]);
  const bar = h(
    "footer.verdicts",
    h(
      "div",
      Object.entries(VERDICTS).map(([verdict, wording], n) =>
        button(wording, VERDICT_KEYS[n], () => judgeAs(n), { class: verdict }),
      ),
      button("Undo", "Z", undo),
    ),
    h(
      "div.grades",
      grades.map((grade, n) => button(capital(grade), n + 1, () => gradeAs(n))),
    ),
  );
  const body = h(
    "div.bench",
    h("section.cells", gallery.tabs, plots, gallery.element, bar),
    viewer.element,
    inspector.element,
  );
  // A clicked button must not keep the focus, or Enter would press it again.
  body.addEventListener(
    "click",
    ({ detail, target }) => detail && target.closest("button")?.blur(),
  );

  bindKeys(signal, "Gallery", [
    [ARROWS, "Choose a cell", arrow],
    [VERDICT_KEYS, "Abnormal, benign, not a cell, unsure", judgeAs],
    [grades.map((_, n) => `${n + 1}`), `Abnormal: ${grades.join(", ")}`, gradeAs],
    [["Z", "Ctrl+Z"], "Undo", undo],
    [["Delete", "Backspace"], "Withdraw your verdict", () => judge(null)],
    [["Enter"], "Show the cell in context", showInContext],
    [["L"], "Show more cells", () => gallery.more()],
    [["T"], "Top cells, clumps or judged cells", () => gallery.nextTab()],
    [["G"], "Drive the microscope to the cell", () => inspector.goTo()],
    [["V"], "Hide or show the gallery", () => body.classList.toggle("wide")],
  ]);
  viewer.bindKeys();

  chosen(gallery.current);
  if (slide.result.details.dna?.histogram) plotDna(slide.result.details.dna);
  if (query.has("show")) gallery.load(query.get("show"));
  if (query.has("cell")) pickCell(Number(query.get("cell"))).then(showInContext);
  return h("div.review", header, body);
}
