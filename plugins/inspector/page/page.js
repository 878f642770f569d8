// Shows the view that the address names, and keeps it fresh.

import { showProblem } from "./commands.js";
import { watch } from "./connection.js";
import { byId } from "./dom.js";
import { refreshEntities, setChosen } from "./entities.js";
import { refreshEvents } from "./events.js";
import { refreshArchetypes, refreshSubscriptions } from "./listings.js";
import { refreshMeasures } from "./measures.js";
import { refreshForEver, refreshSoon } from "./refresh.js";
import { refreshStatus } from "./status.js";
import { refreshSystems } from "./systems.js";

const refreshers = new Map([
  ["entities", refreshEntities],
  ["systems", refreshSystems],
  ["measures", refreshMeasures],
  ["archetypes", refreshArchetypes],
  ["events", refreshEvents],
  ["subscriptions", refreshSubscriptions],
]);
let view = "entities";

// The address's fragment holds the view and the entity, so the browser's Back and reload work.
function followAddress() {
  const [name, handle] = location.hash.slice(1).split("/");
  view = refreshers.has(name) ? name : "entities";
  for (const tab of byId("tabs").children) {
    tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
    byId(tab.dataset.view).hidden = tab.dataset.view !== view;
  }
  setChosen(handle);
  showProblem(null);
  refreshSoon();
}

async function round() {
  const [status] = await Promise.all([refreshStatus(), refreshers.get(view)()]);
  return status;
}

for (const tab of byId("tabs").children) {
  tab.onclick = () => { location.hash = tab.dataset.view; };
}
window.onhashchange = followAddress;
followAddress();
refreshForEver(() => watch(round));
