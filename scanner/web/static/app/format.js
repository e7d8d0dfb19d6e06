// Numbers, dates and the store's terms, as people read them.

export const VERDICTS = {
  abnormal: "Abnormal",
  benign: "Benign",
  "not-a-cell": "Not a cell",
  unsure: "Unsure",
};

export const STAGES = {
  amend: "Needs amendment",
  rescanned: "Rescanned since signed",
  held: "Second review",
  unsigned: "Unsigned",
  signed: "Signed",
  unscanned: "Not scanned",
};

export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const percent = (share) => `${100 * share}%`;

/** Year first, since 01/02 means two days. */
export const day = (instant) => new Date(instant).toLocaleDateString("sv");
export const moment = (instant) => new Date(instant).toLocaleString("sv").slice(0, 16);

export function duration(seconds) {
  return seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

export function age(birthDate) {
  const today = day(Date.now());
  return today.slice(0, 4) - birthDate.slice(0, 4) - (today.slice(5) < birthDate.slice(5));
}

export const score = (value) => value.toFixed(2);

export function verdictText({ verdict, grade }) {
  return grade ? capital(grade) : (VERDICTS[verdict] ?? capital(verdict));
}
