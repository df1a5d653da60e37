// Asks for a token, which lasts as long as the tab.

import { token } from "./api.js";
import { html } from "./dom.js";
import { failure, field, form, hint } from "./widgets.js";

export function signInView(wasRefused, proceed) {
  const input = html("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[!-~]+\\s*", // anything else cannot go into a header
  });
  const submit = () => {
    token.set(input.value.trim());
    proceed();
  };

  return form(
    { class: "panel sign-in" },
    submit,
    html("h1", {}, "Sign in"),
    hint("This server needs a token. Its operator makes one with ", html("code", {}, "pail token")),
    wasRefused && failure("The server does not accept that token."),
    field("Token", input),
    html("button", { class: "primary" }, "Sign in"),
  );
}
