// Talking to the studio. Every failure is an Error whose message can be shown as it is.

// The token leaves the address bar, and is kept where only this origin can read it.
const given = new URLSearchParams(location.search).get("token");
if (given) {
  localStorage.setItem("token", given);
  history.replaceState(null, "", `/${location.hash}`);
}
const token = () => localStorage.getItem("token");

/** A template tag for a route, whose values each stay one part of it. */
export const at = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** An address for a link or a player, which cannot send headers. */
export const link = (route) => `${route}?token=${token()}`;

export async function request(method, route, body, signal) {
  const headers = { Authorization: `Bearer ${token()}` };
  if (body && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(route, { method, headers, body, signal }).catch((error) => {
    if (signal?.aborted) throw error;
    throw new Error("The studio is not answering. If it was closed, start it again.");
  });
  if (response.ok) return response;
  const { message } = (await response.json()).error;
  throw Object.assign(new Error(message), { isRefusal: response.status === 400 });
}

export const send = async (method, route, body) => (await request(method, route, body)).json();
export const get = (route) => send("GET", route);
export const post = (route, body) => send("POST", route, body);

export function upload(route, file, query = {}) {
  return post(`${route}?${new URLSearchParams({ name: file.name, ...query })}`, file);
}

/** Has the browser save the file that a route makes. */
export async function download(method, route, body) {
  const response = await request(method, route, body);
  const [, encoded, plain] = /filename(?:\*=utf-8''(.+)|="(.+)")/.exec(
    response.headers.get("Content-Disposition"),
  );
  saveAs(plain ?? decodeURIComponent(encoded), await response.blob());
}

export function saveAs(name, blob) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
