// Form controls from a JSON schema. Each is `{node, read}`, and `read` gives undefined for what is left at its default.
import { field, h, option, tick, title, words } from "./viewer/dom.js";

const LABELS = {
  bmi: "BMI",
  emg_map: "EMG map",
  count: "Images",
  truth: "Extra truth",
  shoulder_offset_mm: "Shoulder offset, mm",
};
export const labelOf = (key) => LABELS[key] ?? title(key);
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const unlessDefault = (value, schema) => (same(value, schema.default) ? undefined : value);
export const given = (entries) => Object.fromEntries(entries.filter(([, value]) => value !== undefined));
export const readAll = (controls) => given(Object.entries(controls).map(([key, each]) => [key, each.read()]));
export const group = (selector, label, help, ...children) =>
  h(selector, {}, h("legend", {}, label), children, help && h("small.quiet", {}, help));

/** The schema behind a reference, and the first of its alternatives that is not null. */
function resolve({ $ref, anyOf, ...rest }, definitions) {
  const inner = $ref ? definitions[$ref.split("/").at(-1)] : anyOf?.find((each) => each.type !== "null");
  return inner ? { ...resolve(inner, definitions), ...rest } : rest;
}

function numberInput(schema, value, attributes) {
  const limits = { min: schema.minimum ?? schema.exclusiveMinimum, max: schema.maximum };
  const input = h("input", {
    type: "number",
    step: schema.type === "integer" ? 1 : "any",
    placeholder: schema.default,
    value,
    ...limits,
    ...attributes,
  });
  const read = () => (Math.abs(input.valueAsNumber) > Number.MAX_SAFE_INTEGER ? input.value : input.valueAsNumber);
  return { input, read: () => (input.value === "" ? undefined : read()) };
}

function numberControl(key, schema, value) {
  const { input, read } = numberInput(schema, value, { name: key });
  return { node: field(labelOf(key), input, schema.description), read };
}

function textControl(key, schema, value) {
  const input = h(schema.maxLength > 200 ? "textarea" : "input", {
    name: key,
    value,
    placeholder: schema.default,
    maxlength: schema.maxLength,
  });
  return { node: field(labelOf(key), input, schema.description), read: () => input.value.trim() || undefined };
}

function choiceControl(key, schema, value) {
  const blank = !schema.enum.includes(schema.default) && option("", "default");
  const choices = schema.enum.map((name) => option(name, schema.labels?.[name]));
  const select = h("select", { name: key, value: value ?? schema.default }, blank, choices);
  return {
    node: field(labelOf(key), select, schema.description),
    read: () => unlessDefault(select.value || undefined, schema),
  };
}

function flagControl(key, schema, value) {
  const label = tick(labelOf(key), { name: key, checked: value ?? schema.default });
  return {
    node: h(".field", {}, label, h("small.quiet", {}, schema.description)),
    read: () => unlessDefault(label.control.checked, schema),
  };
}

/** A blank member of a tuple takes its default, if it has one. */
function tupleControl(key, schema, value) {
  const parts = schema.prefixItems.map((item, place) =>
    numberInput({ ...item, default: schema.default?.[place] }, value?.[place], {
      "aria-label": `${labelOf(key)} ${place + 1}`,
    }),
  );
  function read() {
    const values = parts.map((part) => part.read());
    return values.every((each) => each === undefined)
      ? undefined
      : values.map((each, place) => each ?? schema.default?.[place] ?? null);
  }
  return {
    node: group(
      "fieldset.field",
      labelOf(key),
      schema.description,
      h(
        ".tuple",
        {},
        parts.map((part) => part.input),
      ),
    ),
    read,
  };
}

function choicesControl(key, schema, value) {
  const { enum: names, labels } = schema.items;
  const ticks = names.map((name) =>
    tick(labels?.[name] ?? words(name), { checked: (value ?? schema.default)?.includes(name) }),
  );
  const read = () =>
    unlessDefault(
      names.filter((_, place) => ticks[place].control.checked),
      schema,
    );
  return { node: group("fieldset.field.wide", labelOf(key), schema.description, h(".row.ticks", {}, ticks)), read };
}

function sharesControl(key, schema, value) {
  const start = value ?? schema.default ?? {};
  const parts = Object.fromEntries(
    schema.propertyNames.enum.map((name) => [
      name,
      numberInput(schema.additionalProperties, start[name], { name: `${key}.${name}` }),
    ]),
  );
  function read() {
    const shares = readAll(parts);
    return Object.keys(parts).every((name) => shares[name] === schema.default?.[name]) ? undefined : shares;
  }
  const fields = Object.entries(parts).map(([name, { input }]) => field(words(name), input));
  return { node: group("fieldset.field.wide", labelOf(key), schema.description, h(".shares", {}, fields)), read };
}

/**
 * A member starts filled in where the whole object's default differs from its own, as with the splits and the poses.
 * Emptying such members gives each its own default, so the object is then sent, even with nothing in it.
 */
function objectControl(key, schema, value, definitions) {
  const members = Object.entries(schema.properties);
  const usual = given(members.map(([name, member]) => [name, unlessDefault(schema.default?.[name], member)]));
  const parts = members.map(([name, member]) => [name, control(name, member, (value ?? usual)[name], definitions)]);
  const read = () => unlessDefault(readAll(Object.fromEntries(parts)), { default: usual });
  const nodes = parts.map(([, part]) => part.node).sort((a, b) => a.matches(".wide") - b.matches(".wide"));
  const help = schema.description && h("p.quiet.small", {}, schema.description);
  return {
    node: group("fieldset.object.wide", labelOf(key), "", help, h(".fields", {}, nodes)),
    read,
  };
}

/** For whatever has no control of its own. */
function jsonControl(key, schema, value) {
  const placeholder = schema.type === "object" ? '{"name": "value"}' : "JSON";
  const input = h("textarea", {
    name: key,
    placeholder,
    value: value && !same(value, schema.default) ? JSON.stringify(value) : "",
  });
  function read() {
    try {
      return input.value.trim() ? JSON.parse(input.value) : undefined;
    } catch {
      throw new Error(`Write ${labelOf(key)} as JSON, or leave it empty.`);
    }
  }
  return { node: field(labelOf(key), input, schema.description), read };
}

function builderOf(schema) {
  if (schema.enum) return choiceControl;
  if (schema.prefixItems) return tupleControl;
  if (schema.items?.enum) return choicesControl;
  if (schema.properties) return objectControl;
  if (schema.propertyNames?.enum && schema.additionalProperties?.type === "number") return sharesControl;
  return (
    { number: numberControl, integer: numberControl, string: textControl, boolean: flagControl }[schema.type] ??
    jsonControl
  );
}

export function control(key, property, value, definitions) {
  const schema = resolve(property, definitions);
  return builderOf(schema)(key, schema, value ?? undefined, definitions);
}

/** A control for each of a schema's keys that is not left out. */
export const controlsOf = ({ properties, $defs }, values, leftOut = []) =>
  Object.fromEntries(
    Object.keys(properties)
      .filter((key) => !leftOut.includes(key))
      .map((key) => [key, control(key, properties[key], values[key], $defs)]),
  );
