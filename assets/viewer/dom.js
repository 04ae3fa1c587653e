// Builds elements. A string only ever becomes a text node or an attribute's value, so users' text stays text.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(node, attributes, children) {
  node.append(...present(children));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on") || name === "value" || name === "checked") node[name] = value ?? "";
    else if (value || value === 0) node.setAttribute(name, value === true ? "" : value);
  }
  return node;
}

/** An HTML element, such as `h("p.quiet.small", {}, "text")`. Attributes and children that are false are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = build(document.createElement(tag || "div"), attributes, children);
  node.classList.add(...classes);
  return node;
}

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const fill = (node, ...children) => node.replaceChildren(...present(children));
export const words = (key) => String(key).replaceAll("_", " ");
export const title = (key) => words(key).replace(/^./, (letter) => letter.toUpperCase());
export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const option = (value, text = value) => h("option", { value }, text);
export const field = (label, control, help) =>
  h("label.field", {}, h("span", {}, label), control, help && h("small.quiet", {}, help));
export const tick = (label, attributes) => h("label.tick", {}, h("input", { type: "checkbox", ...attributes }), label);

/** A place for an error, which shows only while it has text. */
export const errorPlace = () => h("p.notice.bad", { role: "alert" });

/** Any JSON value in words. */
export function plain(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
  if (Array.isArray(value)) return value.map((each) => plain(each?.name ?? each)).join(", ") || "none";
  if (value === null || typeof value !== "object") return String(value ?? "");
  const given = Object.entries(value).filter(([, each]) => each);
  return given.map(([key, each]) => `${words(key)} ${plain(each)}`).join("; ") || "none";
}

const isObject = (value) => value?.constructor === Object;

/** Values under their names. Those that hold objects get a list of their own. */
export function facts(values) {
  const shown = (value) => (isObject(value) && Object.values(value).some(isObject) ? facts(value) : plain(value));
  const given = Object.entries(values).filter(([, value]) => value !== null);
  return h(
    "dl.facts",
    {},
    given.map(([key, value]) => [h("dt", {}, title(key)), h("dd", {}, shown(value))]),
  );
}

export const table = (headings, rows) =>
  h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headings.map((text) => h("th", { scope: "col" }, text)),
      ),
    ),
    h("tbody", {}, rows),
  );
