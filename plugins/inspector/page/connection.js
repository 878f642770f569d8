// Whether what the page shows is live and, if not, why.

import { Refusal, Unreachable } from "./api.js";
import { forgetUnreachable } from "./commands.js";
import { byId, setChildren } from "./dom.js";

const PATIENCE_MILLISECONDS = 2000;

// A host that is only stopped still takes commands, when it goes on.
const STALLED = {
  state: "not answering",
  reason: "The host does not answer: it is stopped, as in a debugger, or is in a long tick.",
};
const DISCONNECTED = {
  state: "disconnected",
  reason: "The run has ended, or the connection to it is lost.",
  isGone: true,
};
const ENDED = {
  state: "ended",
  reason: "This run has ended, and another has its port. Open the address that the new one logged.",
  isGone: true,
};

function troubleOf(error) {
  if (error instanceof Unreachable) return DISCONNECTED;
  // The page was served under its token, so only another run can refuse that.
  if (error instanceof Refusal && error.status === 403) return ENDED;
  return { state: "failing", reason: `The page cannot be refreshed: ${error.message}.` };
}

function show({ state, reason, isGone = false }) {
  setChildren(byId("state"), state);
  setChildren(byId("connection"), reason ? `${reason} What is shown is out of date.` : "");
  byId("connection").hidden = !reason;
  byId("controls").disabled = isGone;
  document.body.classList.toggle("stale", Boolean(reason));
}

// Runs a round of requests, which gives the world's status.
export async function watch(round) {
  const timer = setTimeout(show, PATIENCE_MILLISECONDS, STALLED);
  try {
    show({ state: (await round()).paused ? "paused" : "running" });
    forgetUnreachable();
  } catch (error) {
    show(troubleOf(error));
  } finally {
    clearTimeout(timer);
  }
}
