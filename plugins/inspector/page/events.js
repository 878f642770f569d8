// The newest events, of all kinds or of one, and the count of each kind.

import { get } from "./api.js";
import { byId, element, fillTable, link, note, setChildren } from "./dom.js";
import { isHeld } from "./hold.js";
import { refreshSoon } from "./refresh.js";
import { authorOf, bytes, count } from "./words.js";

let filter = ""; // the name of a kind, or nothing for all

const payloadOf = ({ payload, payload_bytes }) =>
  payload ?? (payload_bytes ? note(`${bytes(payload_bytes)}, too large to keep`) : "");

// In order of first appearance, so that a new kind moves no other.
function showKinds(kinds) {
  const all = { event: "", count: kinds.reduce((total, kind) => total + kind.count, 0) };
  fillTable("kind-rows", [all, ...kinds], (kind, row) => {
    row.dataset.event = kind.event;
    row.classList.toggle("chosen", kind.event === filter);
    return [element("button", { title: kind.event }, kind.event || "All kinds"), count(kind.count)];
  });
  setChildren(byId("kinds-note"), kinds.length ? `counted from step ${kinds[0].since}` : "");
}

export async function refreshEvents() {
  const event = filter;
  const { events, kinds } = await get("events", { event });
  showKinds(kinds);
  const held = isHeld(byId("event-rows"), event);
  byId("events-held").hidden = !held;
  if (held) return;
  setChildren(byId("events-note"), events.length
    ? `the newest ${count(events.length)} of ${event || "all kinds"}` : "none are kept");
  fillTable("event-rows", events.reverse(), (each) => [
    each.step, each.event, each.posted ? "post" : "emit", link(each.target),
    authorOf(each.origin), payloadOf(each)]);
}

byId("kind-rows").onclick = ({ target }) => {
  filter = target.closest("tr")?.dataset.event ?? filter;
  refreshSoon();
};
