// Calls to the server. A refusal becomes an Error with the server's words and status.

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

async function call(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The app does not answer. Is `cluereel review` still running?");
  });
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  const message = body.detail ?? `The app failed (${response.status}). Its terminal has the cause.`;
  throw Object.assign(new Error(message), { status: response.status });
}
