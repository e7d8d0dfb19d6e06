// Giving and undoing verdicts. They show at once, and go to the server one by one, in order.

import { get, post } from "/open/api.js";
import { notify } from "../widgets.js";

const GRAVEST_FIRST = ["abnormal", "unsure", "benign", "not-a-cell"];

export class Verdicts {
  #person;
  #changed;
  #queue = Promise.resolve();
  /** Each card with what this person had said of it before. */
  #undoable = [];
  #unsaved = new Map();

  constructor(person, changed) {
    this.#person = person;
    this.#changed = changed;
  }

  /** A null verdict withdraws this person's. */
  give(card, verdict, grade) {
    this.#undoable.push([card, this.#own(card.verdicts)]);
    this.#save(card, verdict, grade);
  }

  /** The card whose verdict was put back, if any. The history keeps both. */
  undo() {
    const [card, before] = this.#undoable.pop() ?? [];
    if (card) this.#save(card, before?.verdict ?? null, before?.grade);
    return card;
  }

  /** Judge a position on the slide, and return its card. */
  async mark(slideId, mark, verdict, grade) {
    await this.settled();
    const { place, history } = await post("/verdicts", { mark, verdict, grade });
    const judged = await get(`/slides/${slideId}/gallery`, { show: "judged" });
    const card = judged.find((one) => one.place === place);
    this.#undoable.push([card, this.#own(standing(history.slice(0, -1)))]);
    return card;
  }

  settled() {
    return this.#queue;
  }

  #own(verdicts) {
    return verdicts.find((given) => given.person === this.#person);
  }

  #save(card, verdict, grade) {
    const unsaved = this.#unsaved.get(card) ?? { count: 0, onServer: card.verdicts };
    this.#unsaved.set(card, unsaved);
    unsaved.count += 1;
    const given = { verdict: verdict ?? "withdrawn", grade, person: this.#person };
    this.#show(card, standing([...card.verdicts, given]), true);

    this.#queue = this.#queue.then(async () => {
      const target = card.cell ? { cell: card.cell } : { place: card.place };
      try {
        const { place, history } = await post("/verdicts", { ...target, verdict, grade });
        card.place = place;
        unsaved.onServer = standing(history);
      } catch (refusal) {
        notify(`A verdict was not saved. ${refusal.message}`, "bad");
      }
      if (--unsaved.count > 0) return;
      this.#unsaved.delete(card);
      this.#show(card, unsaved.onServer, false);
    });
  }

  #show(card, verdicts, isSaving) {
    this.#changed(Object.assign(card, { verdicts, isSaving }));
  }
}

/** Each person's newest word, unless they withdrew it. */
function standing(history) {
  const newest = new Map(history.map((given) => [given.person, given]));
  const gravity = ({ verdict }) => GRAVEST_FIRST.indexOf(verdict);
  return [...newest.values()]
    .filter((given) => gravity(given) >= 0)
    .sort((a, b) => gravity(a) - gravity(b));
}
