// Calls to the server. A refusal becomes an Error with the server's words and status.
import { ask, h, toast } from "./dom.js";

let signingIn = null;

export function query(values) {
  return new URLSearchParams(Object.entries(values).filter(([, value]) => (value ?? "") !== "")).toString();
}

export function get(path, values = {}) {
  return call(`${path}?${query(values)}`);
}

export function post(path, body, headers = {}) {
  const sent = { "Content-Type": "application/json", ...headers };
  return call(path, { method: "POST", headers: sent, body: JSON.stringify(body) });
}

export function videoPath(id, ...rest) {
  return ["videos", ...[id, ...rest].map(encodeURIComponent)].join("/");
}

// Trades the token for a cookie, so that it never stands in an address.
export function signIn(token) {
  return post("sign-in", {}, { Authorization: `Bearer ${token.replace(/[^!-~]/g, "")}` });
}

// In a dialog, so that what is being typed is not lost. Calls that fail together share it.
function signInAgain() {
  const asked = async () => {
    const field = h("label", "Token", h("input", { name: "token", type: "password", required: true }));
    const given = await ask("Sign in again", field, "Sign in");
    if (given) await signIn(given.get("token")).catch((error) => toast(error.message, "bad"));
    return Boolean(given);
  };
  return (signingIn ??= asked().finally(() => (signingIn = null)));
}

async function call(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The app does not answer. Is `cluereel review` still running?");
  });
  if (response.status === 401 && path !== "sign-in" && (await signInAgain())) return call(path, options);
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  const message = body.detail ?? `The app failed (${response.status}). Its terminal has the cause.`;
  throw Object.assign(new Error(message), { status: response.status });
}
