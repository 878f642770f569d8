// The chosen entity: its values, its family, its links and what became of it.

import { get } from "./api.js";
import { byId, element, fillTable, link, note, setChildren } from "./dom.js";
import { componentPanel, shapeOf, showValues } from "./fields.js";
import { isHeld } from "./hold.js";
import { status } from "./status.js";
import { chainOf } from "./words.js";

let shownShape = "";

export function isHandle(text) {
  const [, index, generation] = /^(\d+):(\d+)$/.exec(text) ?? [];
  return index < 2 ** 32 && generation > 0 && generation < 2 ** 32;
}

// `entity` is undefined if there is none with that handle.
export async function lookUp(id) {
  const [entity, history] = await Promise.all([
    get("entity", { id }).catch((error) => {
      if (error.status !== 404) throw error;
    }),
    get("history", { id }),
  ]);
  return { entity, changes: history.changes };
}

// What follows the handle of an entity that is not alive, to make a sentence.
export function fateOf({ entity, changes }) {
  const end = changes.find((change) => change.kind === "destroy");
  if (!entity && !end) return "does not exist, and the journal has no record of its end.";
  const how = end ? ` in step ${end.step} by ${chainOf(end)}` : " before the journal's oldest change";
  return `was destroyed${how}.${entity ? " Its tombstone remains." : ""}`;
}

function showComponents(id, components) {
  const panels = byId("components");
  const shape = JSON.stringify([id, components.map(shapeOf)]);
  if (shape !== shownShape) {
    panels.replaceChildren(...components.map((component) => componentPanel(id, component)));
  }
  shownShape = shape;
  components.forEach((component, index) => showValues(panels.children[index], component));
}

// One line for each linked field, whose handles lead to the entities at the other end.
function linkLines(words, links = []) {
  return links.map(({ component, field, count, entities }) =>
    element("p", { className: "note" }, `${component}.${field} ${words} `, ...entities.map(link),
      ...(count > entities.length ? [`and ${count - entities.length} more`] : [])));
}

export function showEntity(id, found) {
  const { name, alive, parent, children = [], components = [] } = found.entity ?? {};
  showComponents(id, components);
  setChildren(byId("entity-title"),
    name ?? (id === status?.global ? "Global entity" : "Entity"), " ", note(id));
  if (!isHeld(byId("entity-note"), `${id} ${alive}`)) {
    setChildren(byId("entity-note"), ...(alive ? [] : [`${id} ${fateOf(found)} `]),
      ...(parent ? ["Parent ", link(parent)] : []),
      ...(children.length ? ["Children ", ...children.map(link)] : []));
  }
  if (!isHeld(byId("entity-links"), id)) {
    setChildren(byId("entity-links"), ...linkLines("points at", found.entity?.links),
      ...linkLines("points here from", found.entity?.linked_by));
  }
  byId("history").hidden = !found.changes.length;
  fillTable("history-rows", [...found.changes].reverse(),
    (change) => [change.step, `${change.kind} ${change.component ?? ""}`, chainOf(change)]);
}
