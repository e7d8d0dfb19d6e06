// A slide's cells as cards, all at one scale. One of them is always the chosen one.

import { get } from "/open/api.js";
import { fill, h } from "/open/dom.js";
import { score, verdictText } from "../format.js";
import { newestOnly } from "../timing.js";
import { button, cellPicture } from "../widgets.js";

const PAGE = 30;
const MOST = 1200;
const TABS = { ranked: "Top cells", clumps: "Clumps", judged: "Judged" };

export const isSame = (a, b) => (a.cell ? a.cell === b.cell : a.place === b.place);

export class Gallery {
  cards = [];
  current;
  tabs = h("div.tabs");
  #grid = h("div.grid", { role: "listbox", "aria-label": "Cells", tabindex: 0, autofocus: true });
  #more = button("Show more", "L", () => this.more());
  element = h("div.gallery", this.#grid, h("p.more", this.#more));

  #slide;
  #events;
  #query = { show: "ranked", count: PAGE };
  #elements = new Map();

  constructor(slide, cards, events) {
    this.#slide = slide;
    this.#events = events;
    this.#draw(cards);
    this.#highlight(cards[0]);
  }

  /** Settles once every picture has come, or failed. */
  loaded() {
    return Promise.allSettled([...this.#grid.querySelectorAll("img")].map((img) => img.decode()));
  }

  load(show, range = {}) {
    return this.#fetch({ show, count: PAGE, ...range }, 0);
  }

  /** The first of the new cells becomes the chosen one. */
  more() {
    const { count } = this.#query;
    if (!this.#more.hidden)
      return this.#fetch({ ...this.#query, count: count + PAGE }, this.cards.length);
  }

  nextTab() {
    const names = Object.keys(TABS);
    return this.load(names[(names.indexOf(this.#query.show) + 1) % names.length]);
  }

  /** False if there is no card that way. */
  step(across, down) {
    const columns = getComputedStyle(this.#grid).gridTemplateColumns.split(" ").length;
    const card = this.cards[this.cards.indexOf(this.current) + across + down * columns];
    if (card) this.#choose(card);
    return Boolean(card);
  }

  /** Choose a card, which goes in before the chosen one if the gallery lacks it. */
  include(card) {
    const known = this.cards.find((other) => isSame(other, card));
    if (known) this.redraw(card);
    else this.#draw(this.cards.toSpliced(Math.max(0, this.cards.indexOf(this.current)), 0, card));
    this.#choose(known ?? card);
  }

  /** Its verdicts have changed. It may be an earlier copy of a card that is shown. */
  redraw({ verdicts, place, isSaving, ...card }) {
    const shown = this.cards.find((other) => isSame(other, { ...card, place }));
    if (!shown) return;
    this.#label(Object.assign(shown, { verdicts, place, isSaving }));
    this.#drawTabs();
  }

  #fetch = newestOnly(
    (query) => get(`/slides/${this.#slide.id}/gallery`, query),
    (cards, query, seen) => {
      const isNew = (card) => !this.cards.some((other) => isSame(other, card));
      const next = seen ? (cards.find(isNew) ?? cards.at(-1)) : cards[0];
      this.#query = query;
      this.#draw(cards);
      this.#choose(next);
    },
  );

  #choose(card) {
    this.#highlight(card);
    this.#elements.get(card)?.scrollIntoView({ block: "nearest" });
    this.#events.chosen(card);
  }

  #highlight(card) {
    this.#elements.get(this.current)?.setAttribute("aria-selected", false);
    this.#elements.get(card)?.setAttribute("aria-selected", true);
    this.current = card;
  }

  #draw(cards) {
    const pictures = new Map(
      [...this.#grid.querySelectorAll("img")].map((img) => [img.getAttribute("src"), img]),
    );
    this.cards = cards;
    this.#elements = new Map(cards.map((card) => [card, this.#element(card, pictures)]));
    for (const card of cards) this.#label(card);
    fill(this.#grid, cards.length ? [...this.#elements.values()] : h("p.empty", "No cells here."));
    const { show, count } = this.#query;
    this.#more.hidden = show === "judged" || cards.length < count || count >= MOST;
    this.#drawTabs();
  }

  #element(card, pictures) {
    const src = cellPicture(card.tile, card.x_px, card.y_px);
    const onclick = () => {
      this.#choose(card);
      this.#events.opened();
    };
    const picture = pictures.get(src) ?? h("img", { src, alt: "Cell" });
    return h(
      "div.card",
      { role: "option", "aria-selected": "false", onclick },
      picture,
      h("div.caption"),
    );
  }

  #label(card) {
    const element = this.#elements.get(card);
    const [gravest, ...others] = card.verdicts;
    const differs = others.some((other) => other.verdict !== gravest.verdict);
    element.className = `card ${gravest?.verdict ?? "unjudged"}`;
    element.ariaBusy = card.isSaving ? "true" : null;
    fill(
      element.lastChild,
      h("span", { class: card.flagged && "flagged" }, measureOf(card)),
      gravest && h("b", verdictText(gravest), differs && " ≠"),
    );
  }

  #drawTabs() {
    const { show, min_dna_index: from, max_dna_index: to } = this.#query;
    const tab = ([name, title]) =>
      button(title, null, () => this.load(name), { "aria-pressed": `${name === show}` });
    const judged = this.cards.filter((card) => card.verdicts.length).length;
    fill(
      this.tabs,
      Object.entries(TABS).map(tab),
      show === "dna" && h("span.range", `DI ${from}`, to ? ` to ${to}` : " and over"),
      h("span.muted.pushed", `${judged} of ${this.cards.length} judged`),
    );
  }
}

function measureOf(card) {
  if (!card.cell) return "Marked";
  return card.dna_index === null ? score(card.score) : `DI ${card.dna_index.toFixed(1)}`;
}
