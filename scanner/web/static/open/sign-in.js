// The one page for strangers. After its # comes a one-time token, or the page to go back to.

import { post } from "./api.js";
import { fill, h } from "./dom.js";
import { ROLES, actions, choices, field, form, newPassword } from "./forms.js";

const fragment = location.hash.slice(1);
const isToken = fragment !== "" && !fragment.startsWith("/");
const required = { required: true };

function show(title, path, extra, button, ...controls) {
  const submit = async (values) => {
    await post(path, { ...extra, ...values });
    location.replace(isToken ? "/" : `/${location.hash}`);
  };
  const content = form(submit, controls, actions(h("button.primary", button)));
  fill(document.querySelector("main"), h("h1", title), content);
  content.elements[0].focus();
}

function signIn(problem) {
  show(
    "Sign in",
    "/sign-in",
    {},
    "Sign in",
    field("User name", "username", { ...required, autocomplete: "username" }),
    field("Password", "password", {
      ...required,
      type: "password",
      autocomplete: "current-password",
    }),
  );
  fill(document.querySelector(".problem"), problem);
}

function setUp(token) {
  const { admin, ...others } = ROLES;
  show(
    "Open the first account",
    "/set-up",
    { token, roles: [] },
    "Open the account",
    field("Lab's name, as reports carry it", "lab_name", required),
    field("Lab's address", "lab_address"),
    field("Your full name", "full_name", required),
    field("User name", "username", { ...required, autocomplete: "username" }),
    choices(`${admin}, and also`, "roles[]", others, Object.keys(others)),
    newPassword(),
  );
}

function follow({ username, landing }, token) {
  if (landing) location.replace(landing);
  else if (!username) setUp(token);
  else
    show(`A password for ${username}`, "/password", { token }, "Set the password", newPassword());
}

addEventListener("hashchange", () => location.reload());
if (isToken) {
  post("/link", { token: fragment }).then(
    (link) => follow(link, fragment),
    (refusal) => signIn(refusal.message),
  );
} else {
  signIn();
}
