// The panel of filters, each of whose choices shows how many images it would leave.
import { field, fill, h, number, option, title, words } from "./dom.js";
import { filter } from "./filtering.js";

const FIRST = ["split", "subject", "scene", "light", "camera"];

/** `changed` gets the matching images' positions and the chosen joint: at once, and after every choice. */
export function filters(index, changed) {
  const joints = Object.keys(index.joints);
  const cause = { name: "cause", values: index.causes };
  const facets = [cause, ...index.facets].map((facet) => ({
    ...facet,
    select: h(
      "select",
      { onchange: update },
      option(-1, "any"),
      facet.values.map((_, value) => option(value)),
    ),
  }));
  const joint = h(
    "select",
    { onchange: update },
    option("", "choose one"),
    joints.map((name) => option(name, words(name))),
  );
  const clear = h("button", { type: "button", onclick: reset }, "Clear the filters");
  const summary = h("summary");

  function update() {
    facets[0].column = index.joints[joint.value] ?? "";
    facets[0].select.disabled = !joint.value;
    if (!joint.value) facets[0].select.value = -1;
    for (const facet of facets) facet.chosen = Number(facet.select.value);
    const { matching, counts } = filter(index, facets);
    facets.forEach(({ select, values, chosen }, place) => {
      select.classList.toggle("chosen", chosen >= 0);
      [...select.options].slice(1).forEach((choice, value) => {
        choice.text = `${words(values[value])} (${number(counts[place][value])})`;
        choice.disabled = !counts[place][value] && value !== chosen;
      });
    });
    const active = facets.filter((facet) => facet.chosen >= 0).length;
    fill(summary, active ? `Filters (${active})` : "Filters");
    clear.hidden = !active;
    changed(matching, joint.value);
  }

  function reset() {
    joint.selectedIndex = 0;
    for (const { select } of facets) select.selectedIndex = 0;
    summary.focus();
    update();
  }

  const control = (facet) => field(title(facet.name), facet.select);
  const others = facets.slice(1).filter((facet) => !FIRST.includes(facet.name));
  update();
  return h(
    "details.filters.card",
    { open: innerWidth > 880 },
    summary,
    h(
      ".stack",
      {},
      clear,
      facets.filter((facet) => FIRST.includes(facet.name)).map(control),
      field("Joint", joint),
      control(facets[0]),
      others.length > 0 &&
        h("details", {}, h("summary.small", {}, "More conditions"), h(".stack", {}, others.map(control))),
    ),
  );
}
