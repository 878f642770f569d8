// The views that are one plain table: archetypes and subscriptions.

import { get } from "./api.js";
import { byId, fillTable, setChildren } from "./dom.js";
import { bytes, count, counted, shownOf } from "./words.js";

// The first column adds up to the world's entities, so the others have a column of their own.
function countCells({ holds, count: rows }) {
  if (holds === "entities") return [count(rows), ""];
  return ["", holds === "global" ? `${rows} global` : counted(rows, "tombstone")];
}

function componentsOf({ holds, components }) {
  const names = holds === "global" ? ["(global entity)", ...components] : components;
  return names.join(", ") || "(no components)";
}

export async function refreshArchetypes() {
  const { total, archetypes, entities, tombstones, used_bytes, reserved_bytes } =
    await get("archetypes");
  setChildren(byId("archetypes-note"),
    `${shownOf(archetypes, total)}; ${counted(entities, "entity", "entities")}, ` +
    `${counted(tombstones, "tombstone")} and the global entity; ` +
    `${bytes(used_bytes)} used of ${bytes(reserved_bytes)}`);
  fillTable("archetype-rows", archetypes.sort((a, b) => b.reserved_bytes - a.reserved_bytes),
    (each) => [...countCells(each), count(each.capacity), bytes(each.used_bytes),
      bytes(each.reserved_bytes), componentsOf(each)]);
}

export async function refreshSubscriptions() {
  const { total, subscriptions } = await get("subscriptions");
  setChildren(byId("subscriptions-note"), shownOf(subscriptions, total));
  fillTable("subscription-rows", subscriptions,
    (each) => [each.plugin, each.kind, each.name, each.priority, each.topic]);
}
