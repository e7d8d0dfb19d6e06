// Pieces that several pages share.

import { url } from "/open/api.js";
import { fill, h } from "/open/dom.js";
import { actions, form } from "/open/forms.js";
import { capital, count, percent, plural } from "./format.js";

const NOTICE_MS = 4000;

/** Bad news stays until it is clicked or other news comes. */
export function notify(message, tone = "good") {
  const notice = h(`p.notice.${tone}`, { onclick: () => notice.remove() }, message);
  fill(document.querySelector("#notices"), notice);
  if (tone === "good") setTimeout(() => notice.remove(), NOTICE_MS);
}

/** A dialog with a form, which closes once `submit` has succeeded. */
export function ask(title, button, submit, ...controls) {
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const content = form(
    async (values) => {
      await submit(values);
      dialog.close();
    },
    controls,
    actions(cancel, h("button.primary", button)),
  );
  const dialog = openDialog(title, content);
  return dialog;
}

export function tell(title, ...content) {
  const close = h("button", { onclick: () => dialog.close() }, "Close");
  const dialog = openDialog(title, content, actions(close));
}

function openDialog(title, ...content) {
  const attributes = { "aria-label": title, onclose: () => dialog.remove() };
  const dialog = h("dialog.panel", attributes, h("h1", title), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function button(label, key, onclick, attributes = {}) {
  const hint = key && h("kbd", { "aria-hidden": "true" }, key);
  return h(
    "button",
    { type: "button", onclick, "aria-keyshortcuts": key, ...attributes },
    label,
    hint,
  );
}

export const chip = (text, tone = "plain") => h(`span.chip.${tone}`, text);

export function statusChips(result) {
  if (!result) return chip("No scan");
  return [
    chip(capital(result.status), result.status === "complete" ? "plain" : "warning"),
    result.simulated && chip("Simulated", "simulated"),
  ];
}

export function meter(share, tone = "accent") {
  const width = percent(Math.min(1, Math.max(0, share)));
  return h(`span.meter.${tone}`, h("span", { style: { width } }));
}

/** People's text, kept from reordering its neighbours if it runs right to left. */
export const typed = (text) => (text ? h("bdi", text) : h("span.muted", "—"));

export function facts(...pairs) {
  const shown = pairs.filter(Boolean);
  return h(
    "dl.facts",
    shown.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

export function cellPicture(tile, x_px, y_px) {
  return url(`/tiles/${tile}/picture`, { x_px: x_px.toFixed(1), y_px: y_px.toFixed(1) });
}

/**
 * `columns` maps each heading to a function of the item; a heading that starts with # holds
 * numbers. With `open`, rows take a click, or the arrows and Enter.
 */
export function table(columns, items, { open, empty, tone = () => null } = {}) {
  if (!items.length) return h("p.empty", empty);
  const entries = Object.entries(columns);
  const cell = (tag, heading, content) =>
    h(tag, { class: heading[0] === "#" && "number" }, content);
  const row = (item, place) =>
    h(
      "tr",
      { class: tone(item), ...(open && { tabindex: place ? -1 : 0, onclick: () => open(item) }) },
      entries.map(([heading, draw]) => cell("td", heading, draw(item))),
    );
  return h(
    "table",
    h(
      "thead",
      h(
        "tr",
        entries.map(([heading]) => cell("th", heading, heading.replace("#", ""))),
      ),
    ),
    h("tbody", { onkeydown: stepThroughRows }, items.map(row)),
  );
}

function stepThroughRows(event) {
  const row = event.target;
  const action = {
    ArrowDown: () => row.nextElementSibling?.focus(),
    ArrowUp: () => row.previousElementSibling?.focus(),
    Enter: () => row.click(),
  }[event.key];
  if (!action || !row.matches("tr")) return;
  event.preventDefault();
  action();
}

export const focusFirstRow = (list) => list.querySelector("tr[tabindex]")?.focus();

export function shownOf(shown, total, noun) {
  return (shown < total ? `The first ${count(shown)} of ` : "") + plural(total, noun);
}
