// Whatever comes from the world reaches the page as a text node or a value, never as markup.

const PAGE_SIZE = 50;
const REFRESH_MILLISECONDS = 250;
const NAME_SEARCH_MILLISECONDS = 2000; // it visits every match of the query, so it repeats seldom

const view = {
  name: "entities", status: null, page: 0, chosen: null, layout: "", searchedAt: -Infinity,
};
const byId = (id) => document.getElementById(id);

// Talking to the world

class Refusal extends Error {}

async function answerOf(pending) {
  const response = await pending;
  const body = await response.json();
  if (!response.ok) {
    throw Object.assign(new Refusal(body.error), { status: response.status });
  }
  return body;
}

const get = (name, parameters = {}) =>
  answerOf(fetch(`api/${name}?${new URLSearchParams(parameters)}`));

// Shows the reason for a refusal, and returns whether there was none.
async function post(name, body = {}) {
  let problem = "";
  try {
    await answerOf(fetch(`api/${name}`, { method: "POST", body: JSON.stringify(body) }));
  } catch (error) {
    problem = error instanceof Refusal ? error.message : "The world does not answer.";
  }
  showProblem(problem);
  refreshSoon();
  return !problem;
}

function showProblem(text) {
  byId("problem").hidden = !text;
  byId("problem").textContent = text;
}

// Building blocks

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Leaves an unchanged node alone, so that a selection or a click in it survives a refresh.
function setChildren(parent, ...children) {
  const wanted = element("div", {}, ...children).childNodes;
  const same = wanted.length === parent.childNodes.length &&
    [...wanted].every((node, i) => node.isEqualNode(parent.childNodes[i]));
  if (!same) parent.replaceChildren(...wanted);
}

// Reuses rows and cells, which take their alignment from the table's head.
function fillTable(id, items, cellsOf) {
  const body = byId(id);
  const heads = body.parentNode.tHead.rows[0].cells;
  while (body.rows.length > items.length) body.deleteRow(-1);
  items.forEach((item, index) => {
    const row = body.rows[index] ?? body.insertRow();
    cellsOf(item, row).forEach((content, column) => {
      const cell = row.cells[column] ?? row.insertCell();
      cell.className = heads[column].className;
      if (typeof content === "string") cell.title = content;
      setChildren(cell, content ?? "");
    });
  });
}

const link = (handle) => handle && element("a", { href: `#entities/${handle}` }, handle);
const count = (number) => number.toLocaleString("en");
const shownOf = (items, total) =>
  items.length < total ? `the first ${count(items.length)} of ${count(total)}` : count(total);
const authorOf = (origin) => origin.author + (origin.site ? ` (${origin.site})` : "");

function bytes(size) {
  if (size < 1024) return `${size} B`;
  return size < 2 ** 20 ? `${(size / 1024).toFixed(1)} KiB` : `${(size / 2 ** 20).toFixed(1)} MiB`;
}

const duration = (seconds) =>
  seconds < 1e-3 ? `${(seconds * 1e6).toFixed(1)} \u00b5s` : `${(seconds * 1e3).toFixed(2)} ms`;

// The clock

function showStatus(status) {
  const kept = status.step - status.oldest_step;
  view.status = status;
  setChildren(byId("state"), status.paused ? "paused" : "running");
  setChildren(byId("step-number"), String(status.step));
  setChildren(byId("population"), `\u00b7 ${count(status.entities)} entities`);
  setChildren(byId("pause"), status.paused ? "Resume" : "Pause");
  byId("back").disabled = !kept;
  byId("back").title = kept ? `Go back one step; ${kept} are kept`
    : "No steps are kept; a large world needs a higher history_megabytes";
  byId("back-many").disabled = !kept;
}

async function goToOldest() {
  if (!await post("pause", { paused: true })) return;
  const status = await get("status");
  await post("back", { steps: status.step - status.oldest_step });
}

// Entities

async function refreshList() {
  const search = { query: byId("query").value, name: byId("name").value };
  if (search.name && performance.now() - view.searchedAt < NAME_SEARCH_MILLISECONDS) return;
  view.searchedAt = performance.now();
  try {
    showList(await get("entities", { ...search, offset: view.page * PAGE_SIZE, limit: PAGE_SIZE }));
  } catch (error) {
    if (error.status !== 400) throw error;
    setChildren(byId("range"), element("span", { className: "bad" }, error.message));
    byId("entity-rows").replaceChildren();
  }
}

function showList({ total, offset, entities }) {
  const lastPage = Math.max(Math.ceil(total / PAGE_SIZE) - 1, 0);
  if (view.page > lastPage) turnTo(lastPage);
  fillTable("entity-rows", entities, (entity, row) => {
    row.dataset.id = entity.id;
    return [link(entity.id), entity.name, entity.components.join(", ")];
  });
  markChosen();
  setChildren(byId("range"), entities.length
    ? `${count(offset + 1)}\u2013${count(offset + entities.length)} of ${count(total)}`
    : "Nothing matches");
  byId("previous").disabled = view.page === 0;
  byId("next").disabled = view.page >= lastPage;
}

function markChosen() {
  for (const row of byId("entity-rows").rows) {
    row.classList.toggle("chosen", row.dataset.id === view.chosen);
  }
}

function turnTo(page) {
  view.page = Math.min(Math.max(Math.floor(page) || 0, 0), Math.floor(2 ** 32 / PAGE_SIZE));
  view.searchedAt = -Infinity;
  byId("page").value = view.page + 1;
  refreshSoon();
}

// Text and single handles are shown and typed without JSON's quotes.
const isQuoted = (field) =>
  field.kind === "text" || (field.kind === "entity" && !field.text.startsWith("["));
const shownText = (field) => isQuoted(field) ? JSON.parse(field.text) ?? "null" : field.text;
const typedText = (field, typed) =>
  isQuoted(field) && (field.kind === "text" || typed !== "null") ? JSON.stringify(typed) : typed;

function fieldEditor(id, component, field) {
  const input = element("input", { name: `${component.name}.${field.name}`, spellcheck: false });
  input.onfocus = () => input.select();
  input.onblur = () => { input.ariaInvalid = null; };
  input.onkeydown = async ({ key }) => {
    if (key === "Escape") input.blur();
    if (key !== "Enter") return;
    const text = typedText(field, input.value);
    if (await post("edit", { id, component: component.name, field: field.name, text })) {
      input.blur();
    } else {
      input.ariaInvalid = "true";
    }
  };
  return element("label", { title: `${field.kind}; Enter applies, Esc cancels` },
    element("span", {}, field.name), input);
}

function componentPanel(id, component) {
  const notes = [component.tag && "tag", component.transient && "transient",
    !component.enabled && "off"].filter(Boolean).join(", ");
  const contents = component.buffer
    ? [element("pre")] : component.fields.map((field) => fieldEditor(id, component, field));
  return element("div", { className: "component" },
    element("h3", {}, component.name, " ", element("span", { className: "note" }, notes)),
    element("div", { className: "fields" }, ...contents));
}

function showValues(panel, { fields, buffer }) {
  panel.querySelectorAll("input").forEach((input, index) => {
    if (input !== document.activeElement) input.value = shownText(fields[index]);
  });
  if (buffer) {
    setChildren(panel.querySelector("pre"),
      [`items: ${shownOf(buffer.items, buffer.length)}`, ...buffer.items].join("\n"));
  }
}

function showEntity({ id, name, parent, children, components }, note) {
  const panels = byId("components");
  const layout = JSON.stringify(
    [id, components.map((each) => [each.name, each.enabled, each.fields.map((f) => f.name)])]);
  if (layout !== view.layout) {
    panels.replaceChildren(...components.map((component) => componentPanel(id, component)));
  }
  view.layout = layout;
  components.forEach((component, index) => showValues(panels.children[index], component));
  setChildren(byId("entity-title"),
    name ?? (id === view.status?.global ? "Global entity" : "Entity"), " ",
    element("span", { className: "note" }, id));
  setChildren(byId("entity-note"), ...note, ...(parent ? ["Parent ", link(parent)] : []),
    ...(children.length ? ["Children ", ...children.map(link)] : []));
}

async function refreshEntity() {
  const id = view.chosen;
  if (!id) return;
  const [entity, history] = await Promise.all([
    get("entity", { id }).catch((error) => {
      if (error.status !== 404) throw error;
    }),
    get("history", { id }),
  ]);
  if (id !== view.chosen) return;
  if (entity) {
    showEntity(entity, entity.alive ? [] : ["Destroyed; this is its tombstone. "]);
  } else {
    showEntity({ id, children: [], components: [] }, ["This entity does not exist now."]);
  }
  byId("history").hidden = !history.total;
  fillTable("history-rows", history.changes.reverse(), (change) => [
    change.step, `${change.kind} ${change.component ?? ""}`,
    change.chain.map(authorOf).join(" \u2190 ")]);
}

// The other views

function plot(times) {
  const highest = Math.max(1e-9, ...times);
  const shape = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [drawing, area] = [shape("svg"), shape("polygon")];
  const left = 240 - 2 * (times.length - 1);
  const points = times.map((time, i) => `${left + 2 * i},${(23 - 22 * time / highest).toFixed(1)}`);
  area.setAttribute("points", [`${left},25`, ...points, "240,25"].join(" "));
  drawing.append(area);
  return drawing;
}

function systemSwitch({ name, enabled }) {
  const box = element("input", { type: "checkbox", name, ariaLabel: `Run ${name}` });
  box.defaultChecked = enabled;
  box.onchange = async () => {
    if (!await post("switch", { system: name, enabled: box.checked })) box.checked = enabled;
  };
  return box;
}

async function refreshSystems() {
  const { systems } = await get("systems");
  fillTable("system-rows", systems, (system) => [
    systemSwitch(system), system.phase + (system.every > 1 ? `, every ${system.every}` : ""),
    system.name, plot(system.recent_seconds), duration(Math.max(0, ...system.recent_seconds)),
    duration(system.total_seconds / (system.runs || 1)), duration(system.longest_seconds),
    count(system.runs), system.query]);
}

async function refreshArchetypes() {
  const { total, archetypes, used_bytes, reserved_bytes } = await get("archetypes");
  setChildren(byId("archetypes-note"),
    `${shownOf(archetypes, total)}; ${bytes(used_bytes)} used of ${bytes(reserved_bytes)}`);
  fillTable("archetype-rows", archetypes.sort((a, b) => b.reserved_bytes - a.reserved_bytes),
    (each) => [count(each.count), count(each.capacity), bytes(each.used_bytes),
      bytes(each.reserved_bytes), each.components.join(", ") || "(none)"]);
}

async function refreshEvents() {
  const { events } = await get("events");
  setChildren(byId("events-note"), events.length ? "the newest first" : "none so far");
  fillTable("event-rows", events.reverse(), (event) => [
    event.step, event.event, event.posted ? "post" : "emit", link(event.target),
    authorOf(event.origin), event.payload]);
}

async function refreshSubscriptions() {
  const { total, subscriptions } = await get("subscriptions");
  setChildren(byId("subscriptions-note"), shownOf(subscriptions, total));
  fillTable("subscription-rows", subscriptions,
    (each) => [each.plugin, each.kind, each.name, each.priority, each.topic]);
}

// Refreshing: one round at a time, so that a slow world is never sent a backlog.

const refreshers = new Map([
  ["entities", () => Promise.all([refreshList(), refreshEntity()])],
  ["systems", refreshSystems],
  ["archetypes", refreshArchetypes],
  ["events", refreshEvents],
  ["subscriptions", refreshSubscriptions],
]);
let hurried = false;
let wake = () => {};

function refreshSoon() {
  hurried = true;
  wake();
}

async function refresh() {
  try {
    await Promise.all([get("status").then(showStatus), refreshers.get(view.name)()]);
  } catch (error) {
    setChildren(byId("state"), element("span", { className: "bad" },
      error instanceof Refusal ? error.message : "disconnected"));
  }
}

async function refreshForEver() {
  for (;;) {
    hurried = false;
    if (!document.hidden) await refresh();
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, hurried ? 0 : REFRESH_MILLISECONDS);
    });
  }
}

// The address's fragment holds the view and the entity, so the browser's Back and reload work.
function followAddress() {
  const [name, handle] = location.hash.slice(1).split("/");
  view.name = refreshers.has(name) ? name : "entities";
  if (/^\d+:\d+$/.test(handle)) view.chosen = handle;
  for (const tab of byId("tabs").children) {
    tab.ariaCurrent = tab.dataset.view === view.name ? "page" : null;
    byId(tab.dataset.view).hidden = tab.dataset.view !== view.name;
  }
  markChosen();
  showProblem("");
  refreshSoon();
}

function choose(handle) {
  if (handle) location.hash = `entities/${handle}`;
}

for (const tab of byId("tabs").children) {
  tab.onclick = () => { location.hash = tab.dataset.view; };
}
byId("pause").onclick = () => post("pause", { paused: !view.status?.paused });
byId("step").onclick = () => post("step");
byId("back").onclick = () => post("back");
byId("back-many").onclick = goToOldest;
byId("query").oninput = () => turnTo(0);
byId("name").oninput = () => turnTo(0);
byId("previous").onclick = () => turnTo(view.page - 1);
byId("next").onclick = () => turnTo(view.page + 1);
byId("page").onchange = () => turnTo(byId("page").value - 1);
byId("global").onclick = () => choose(view.status?.global);
byId("entity-rows").onclick = ({ target }) => choose(target.closest("tr")?.dataset.id);
window.onhashchange = followAddress;
followAddress();
refreshForEver();
