// Where the run stands: its clock with the buttons for it, and its latest reload.

import { get } from "./api.js";
import { command } from "./commands.js";
import { byId, setChildren } from "./dom.js";
import { counted } from "./words.js";

const MOST_STEPS = 2 ** 32 - 1;

export let status = null;
let dismissedReload = 0;

function showButtons() {
  const kept = status.step - status.oldest_step;
  const excuse = !kept && `Cannot go back: ${status.why_no_steps}`;
  setChildren(byId("pause"), status.paused ? "Resume" : "Pause");
  byId("back").disabled = byId("back-many").disabled = !kept;
  byId("back").title = excuse || `Go back one step, of ${counted(kept, "kept step")}`;
  byId("back-many").title = excuse || "Go back to the oldest step that is kept";
}

function showReload() {
  const { reload } = status;
  byId("reload").hidden = !reload || reload.number === dismissedReload;
  if (!reload) return;
  byId("reload").classList.toggle("bad", !reload.done);
  setChildren(byId("reload-text"), `At step ${reload.step}: ${reload.message}`);
}

// A match owns the clock, so the buttons would do nothing.
function showMatch() {
  const { match } = status;
  const figures = match && [
    `round trip ${Math.round(match.round_trip * 1000)} ms`,
    `${counted(match.rollbacks, "rollback")} (${counted(match.steps_rerun, "step")})`,
    `${counted(match.waits, "wait")} (${match.waited.toFixed(2)} s)`,
    `sending ${(match.bytes_per_second / 1000).toFixed(1)} kB/s`,
  ];
  byId("match").hidden = !match;
  setChildren(byId("match"), match ? `Match: ${figures.join(", ")}` : "");
  for (const id of ["pause", "step"]) byId(id).disabled = Boolean(match);
  if (match) byId("back").disabled = byId("back-many").disabled = true;
}

export async function refreshStatus() {
  status = await get("status");
  setChildren(byId("step-number"), String(status.step));
  setChildren(byId("population"), `\u00b7 ${counted(status.entities, "entity", "entities")}`);
  showButtons();
  showMatch();
  showReload();
  return status;
}

byId("pause").onclick = () => command("pause", { paused: !status?.paused });
byId("step").onclick = () => command("step");
// Clamped, since a second click may come before the page knows that no steps are left.
byId("back").onclick = () => command("back", { clamp: true });
byId("back-many").onclick = () => command("back", { steps: MOST_STEPS, clamp: true });
byId("dismiss").onclick = () => {
  dismissedReload = status.reload.number;
  showReload();
};
