// Requests to the service. `session` fires "refused" when the token stops working.

export const session = Object.assign(new EventTarget(), { about: null });
export const UNREACHABLE = "The service does not answer.";

/** `passing` is true of a failure that ends by itself, when the service or its store is back. */
const failure = (message, status) =>
  Object.assign(new Error(message), { status, passing: !status || status === 401 || (status >= 502 && status <= 504) });

/** A seed may be too large for a JavaScript number, and the service takes it as a string too. */
const keepDigits = (_, value, context) =>
  value > Number.MAX_SAFE_INTEGER && typeof value === "number" ? (context?.source ?? value) : value;

export async function request(path, { json, headers, ...options } = {}) {
  const token = sessionStorage.getItem("token");
  if (!token) throw failure("Sign in again.", 401);
  const body = json && { body: JSON.stringify(json) };
  const all = { ...headers, Authorization: `Bearer ${token}`, ...(json && { "Content-Type": "application/json" }) };
  const response = await fetch(path, { ...options, ...body, headers: all }).catch(() =>
    Promise.reject(failure(UNREACHABLE)),
  );
  if (response.ok) return response;
  if (response.status === 401 && token === sessionStorage.getItem("token")) session.dispatchEvent(new Event("refused"));
  const { detail = `The service answered ${response.status} ${response.statusText}.` } = await response
    .json()
    .catch(() => ({}));
  const faults = Array.isArray(detail) ? detail.map(({ loc, msg }) => [...loc.slice(1), msg].join(": ")) : [detail];
  throw failure(faults.join("\n"), response.status);
}

/** The answer's JSON. With `exact`, as for a job's settings, no digit of a large number is lost. */
export async function api(path, options) {
  const text = await (await request(path, options)).text().catch(() => Promise.reject(failure(UNREACHABLE)));
  return text ? JSON.parse(text, options?.exact ? keepDigits : undefined) : null;
}

export const post = (path, json) => api(path, { method: "POST", json });
export const patch = (path, json) => api(path, { method: "PATCH", json });
export const remove = (path) => api(path, { method: "DELETE" });

/** Files that were chosen as a folder keep their paths inside it. */
export function sendFiles(path, files) {
  const body = new FormData();
  for (const file of files) body.append("files", file, file.webkitRelativePath.replace(/^.*?\//, "") || file.name);
  return api(path, { method: "POST", body, exact: true });
}

/** A function that makes addresses under a job, which work without the token: for links and pictures. */
export async function linksOf(job) {
  const signature = await api(`jobs/${job}/signature`);
  return (path, query) => `jobs/${job}/${path}?${new URLSearchParams({ ...query, ...signature })}`;
}
