// Changing the world, and saying why that failed.

import { post, Unreachable } from "./api.js";
import { byId } from "./dom.js";
import { releaseAll } from "./hold.js";
import { refreshSoon } from "./refresh.js";

let problem = null;

export function showProblem(error) {
  problem = error;
  byId("problem").hidden = !error;
  byId("problem").textContent = error?.message ?? "";
}

export function forgetUnreachable() {
  if (problem instanceof Unreachable) showProblem(null);
}

// Returns whether the world did it.
export async function command(name, body = {}) {
  const error = await post(name, body).then(() => null, (reason) => reason);
  showProblem(error);
  releaseAll();
  refreshSoon();
  return !error;
}
