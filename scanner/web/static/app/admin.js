// Accounts, the lab's name and the audit log.

import { get, post, put } from "/open/api.js";
import { fill, h } from "/open/dom.js";
import { ROLES, actions, area, choices, field, form, tick } from "/open/forms.js";
import { capital, moment } from "./format.js";
import { debounced, newestOnly } from "./timing.js";
import { ask, button, chip, notify, table, tell, typed } from "./widgets.js";

const ACCOUNT_COLUMNS = {
  Name: ({ full_name }) => h("b", typed(full_name)),
  "User name": ({ username }) => typed(username),
  Roles: ({ roles }) => roles.map((role) => chip(ROLES[role])),
  State: ({ active, has_password }) => {
    if (!active) return chip("Closed", "danger");
    return has_password ? "Active" : chip("No password yet", "warning");
  },
};

const LOG_COLUMNS = {
  Time: ({ at }) => moment(at),
  Person: ({ person }) => typed(person),
  Action: ({ action }) => capital(action),
  Slide: ({ barcode }) => typed(barcode),
  Details: ({ details }) =>
    h(
      "span.muted.wrapped",
      Object.entries(details)
        .map((pair) => pair.join(": "))
        .join(" · "),
    ),
};

export async function adminPage() {
  const list = h("div.list");
  const refresh = async () => {
    const open = (account) => changeAccount(account, refresh);
    fill(list, table(ACCOUNT_COLUMNS, await get("/accounts"), { open }));
  };
  const [lab] = await Promise.all([get("/lab"), refresh()]);
  const labForm = form(
    (values) =>
      put("/lab", { address: "", ...values }).then(() => notify("New reports carry this name.")),
    field("Name", "name", { value: lab.name, required: true }),
    area("Address", "address", lab.address, { rows: 3 }),
    actions(h("button", "Save")),
  );
  const add = button("New account", null, () => openAccount(refresh), { class: "primary pushed" });
  return h(
    "div.page",
    h("header", h("h1", "Accounts"), add),
    h("div.split", list, h("aside.panel", h("h2", "The lab, as reports name it"), labForm)),
  );
}

function accountFields({ full_name, roles }) {
  return [
    field("Full name, as it signs reports", "full_name", { value: full_name, required: true }),
    choices("Roles", "roles[]", ROLES, roles),
  ];
}

function openAccount(changed) {
  const submit = async (values) => {
    showLink(await post("/accounts", { roles: [], ...values }));
    await changed();
  };
  const username = field("User name", "username", { required: true });
  ask("New account", "Open the account", submit, username, accountFields({}));
}

function changeAccount(account, changed) {
  const { username } = account;
  ask(
    `Account ${username}`,
    "Save",
    (values) => put("/accounts", { username, roles: [], active: false, ...values }).then(changed),
    accountFields(account),
    tick("May sign in", "active", { checked: account.active }),
    h(
      "div",
      button("Link for a new password", null, () =>
        post("/accounts/link", { username }).then(showLink),
      ),
    ),
  );
}

function showLink({ link }) {
  const box = field("One-time link", null, { value: link, readonly: true });
  const advice = "Give it to the account's owner, who chooses a password with it. It lasts a day.";
  tell("Link for a password", h("p.muted", advice), box);
  box.control.select();
}

export async function logPage() {
  const list = h("div.list");
  const search = field("Search", "search", {
    type: "search",
    placeholder: "Person, action or barcode",
  });
  const load = newestOnly(
    (before) => post("/audit-log", { search: search.control.value, before }),
    (entries) => {
      const older = entries.length > 0 && button("Older", null, () => load(entries.at(-1).id));
      fill(list, table(LOG_COLUMNS, entries, { empty: "No more entries." }), h("p.more", older));
      list.scrollTop = 0;
    },
  );
  const controls = form(() => load(), search);
  controls.classList.add("filters");
  controls.addEventListener(
    "input",
    debounced(120, () => load()),
  );
  await load();
  return h("div.page", h("header", h("h1", "Audit log"), controls), list);
}
