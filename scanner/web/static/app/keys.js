// Keyboard shortcuts, and the sheet that lists the ones in force.

import { h } from "/open/dom.js";
import { tell } from "./widgets.js";

const SYMBOLS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
const groups = new Set();

export const ARROWS = ["←", "→", "↑", "↓"];
export const DIRECTIONS = [[-1, 0], [1, 0], [0, -1], [0, 1]]; // prettier-ignore

/**
 * Each binding is [keys, description, action], and lasts until `signal` aborts. The action gets
 * the place of the pressed key among `keys`. Of the held keys only arrows repeat.
 */
export function bindKeys(signal, title, bindings) {
  if (signal?.aborted) return;
  const group = { title, bindings };
  groups.add(group);
  signal?.addEventListener("abort", () => groups.delete(group));
}

export function showKeys() {
  const line = ([keys, description]) => [
    h(
      "dt",
      keys.map((key) => h("kbd", key)),
    ),
    h("dd", description),
  ];
  const section = ({ title, bindings }) =>
    h("section", h("h2", title), h("dl", bindings.map(line)));
  const [everywhere, ...others] = groups;
  tell("Keys", h("div.key-sheet", [...others, everywhere].map(section)));
}

/** The character first, then the key's place, which serves keyboards of other scripts. */
function namesOf(event) {
  const { key, code } = event;
  const isSign = key.length === 1 && !/\p{L}/u.test(key);
  const held = [event.ctrlKey || event.metaKey, event.altKey, event.shiftKey && !isSign];
  const prefix = ["Ctrl+", "Alt+", "Shift+"].filter((_, n) => held[n]).join("");
  const names = [SYMBOLS[key] ?? (key.length === 1 ? key.toUpperCase() : key)];
  if (/^[^ -~]$/.test(key) && !event.shiftKey) names.push(code.replace(/^(Key|Digit)/, ""));
  return names.map((name) => prefix + name);
}

function belongsToControl({ target, key, altKey }) {
  if (target.matches("input, textarea, select")) return !altKey;
  return key === "Enter" && target.matches("a, button, summary");
}

addEventListener("keydown", (event) => {
  if (!event.key || document.querySelector("dialog[open]")) return;
  if (event.key === "Escape" && event.target.matches("input, select")) return event.target.blur();
  if (belongsToControl(event)) return;
  for (const name of namesOf(event)) {
    for (const [keys, , action] of [...groups].flatMap((group) => group.bindings)) {
      if (!keys.includes(name)) continue;
      event.preventDefault();
      if (!event.repeat || event.key.startsWith("Arrow")) action(keys.indexOf(name));
      return;
    }
  }
});
