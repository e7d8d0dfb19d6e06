// Forms and their controls.

import { Refusal } from "./api.js";
import { fill, h } from "./dom.js";

export const ROLES = {
  technician: "Technician",
  pathologist: "Pathologist",
  admin: "Administrator",
};

/** `submit` gets the values by name. A refusal is shown in the form, and nothing typed is lost. */
export function form(submit, ...children) {
  const problem = h("p.problem", { role: "alert" });
  const element = h("form", { autocomplete: "off", onsubmit }, children);
  element.insertBefore(problem, element.querySelector(".actions"));

  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    fill(problem);
    try {
      await submit(valuesOf(element));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      fill(problem, error.message).scrollIntoView({ block: "nearest" });
    } finally {
      element.ariaBusy = null;
    }
  }
  return element;
}

/** Blank controls are left out. A name that ends in [] gives a list, and a lone box gives true. */
export function valuesOf(element) {
  const values = {};
  for (const [name, value] of new FormData(element)) {
    if (name.endsWith("[]")) (values[name.slice(0, -2)] ??= []).push(value);
    else if (value) values[name] = element.elements[name].type === "checkbox" || value;
  }
  return values;
}

export function field(label, name, attributes = {}) {
  return labelled(label, h("input", { name, dir: "auto", spellcheck: "false", ...attributes }));
}

export function area(label, name, text, attributes = {}) {
  return labelled(label, h("textarea", { name, rows: 2, dir: "auto", ...attributes }, text));
}

/** `options` maps each value to its wording. */
export function menu(label, name, options, chosen, attributes = {}) {
  const items = Object.entries(options).map(([value, wording]) =>
    h("option", { value, selected: value === chosen }, wording),
  );
  return labelled(label, h("select", { name, ...attributes }, items));
}

export function tick(label, name, attributes = {}) {
  return h("label.tick", h("input", { type: "checkbox", name, ...attributes }), h("span", label));
}

/** Boxes for a name that ends in [], or else radio buttons. */
export function choices(legend, name, options, chosen = [], attributes = {}) {
  const type = name.endsWith("[]") ? "checkbox" : "radio";
  const items = Object.entries(options).map(([value, wording]) =>
    tick(wording, name, { type, value, checked: chosen.includes(value), ...attributes }),
  );
  return h("fieldset", h("legend", legend), items);
}

export function newPassword() {
  const kind = { type: "password", autocomplete: "new-password", required: true };
  const first = field("New password (12 characters or more)", "password", kind);
  const second = field("The same again", null, kind);
  const both = h("div.stack", { oninput: compare }, first, second);

  function compare() {
    const same = first.control.value === second.control.value;
    second.control.setCustomValidity(same ? "" : "The two passwords differ.");
  }
  return both;
}

export function actions(...buttons) {
  return h("div.actions", buttons);
}

function labelled(label, control) {
  return h("label.field", h("span", label), control);
}
