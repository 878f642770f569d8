// The search for entities, and the choice of one.

import { get } from "./api.js";
import { byId, element, fillTable, link, setChildren } from "./dom.js";
import { fateOf, isHandle, lookUp, showEntity } from "./entity.js";
import { isHeld } from "./hold.js";
import { refreshSoon } from "./refresh.js";
import { status } from "./status.js";
import { count } from "./words.js";

const PAGE_SIZE = 50;
const NAME_SEARCH_MILLISECONDS = 2000; // it visits every match of the query, so it repeats seldom

let page = 0;
let chosen = null;
let searchedAt = -Infinity;

// Queries pass over the dead, tombstones and the global entity, but a handle still has a story.
async function whyNoMatch(name) {
  if (!isHandle(name)) return ["Nothing matches"];
  const found = await lookUp(name);
  if (!found.entity?.alive) return [link(name), ` ${fateOf(found)}`];
  return [link(name), found.entity.id === status?.global
    ? " is the global entity." : " is alive, but does not match the query."];
}

function showRows(entities, ...message) {
  fillTable("entity-rows", entities, (entity, row) => {
    row.dataset.id = entity.id;
    return [link(entity.id), entity.name, entity.components.join(", ")];
  });
  markChosen();
  setChildren(byId("no-match"), ...message);
}

function showPaging({ total, offset, entities }) {
  const lastPage = Math.max(Math.ceil(total / PAGE_SIZE) - 1, 0);
  if (page > lastPage) turnTo(lastPage);
  setChildren(byId("range"), entities.length
    ? `${count(offset + 1)}\u2013${count(offset + entities.length)} of ${count(total)}` : "");
  byId("previous").disabled = page === 0;
  byId("next").disabled = page >= lastPage;
}

async function refreshList() {
  const search = {
    query: byId("query").value, name: byId("name").value.trim(), offset: page * PAGE_SIZE,
  };
  if (search.name && performance.now() - searchedAt < NAME_SEARCH_MILLISECONDS) return;
  searchedAt = performance.now();
  try {
    const list = await get("entities", { ...search, limit: PAGE_SIZE });
    const message = list.total ? [] : await whyNoMatch(search.name);
    const held = isHeld(byId("entity-rows"), JSON.stringify(search));
    byId("entities-held").hidden = !held;
    if (held) return;
    showRows(list.entities, ...message);
    showPaging(list);
  } catch (error) {
    if (error.status !== 400) throw error;
    showRows([]);
    setChildren(byId("range"), element("span", { className: "bad" }, error.message));
  }
}

async function refreshChosen() {
  const id = chosen;
  const found = id && await lookUp(id);
  if (id && id === chosen) showEntity(id, found);
}

export const refreshEntities = () => Promise.all([refreshList(), refreshChosen()]);

function markChosen() {
  for (const row of byId("entity-rows").rows) {
    row.classList.toggle("chosen", row.dataset.id === chosen);
  }
}

export function setChosen(handle) {
  if (isHandle(handle)) chosen = handle;
  markChosen();
}

function choose(handle) {
  if (handle) location.hash = `entities/${handle}`;
}

function turnTo(wanted) {
  page = Math.min(Math.max(Math.floor(wanted) || 0, 0), Math.floor(2 ** 32 / PAGE_SIZE));
  searchedAt = -Infinity;
  byId("page").value = page + 1;
  refreshSoon();
}

byId("query").oninput = () => turnTo(0);
byId("name").oninput = () => turnTo(0);
byId("previous").onclick = () => turnTo(page - 1);
byId("next").onclick = () => turnTo(page + 1);
byId("page").onchange = () => turnTo(byId("page").value - 1);
byId("global").onclick = () => choose(status?.global);
byId("entity-rows").onclick = ({ target }) => choose(target.closest("tr")?.dataset.id);
