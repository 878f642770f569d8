// Refreshing: one round at a time, so that a slow world is never sent a backlog.

const REFRESH_MILLISECONDS = 250;

let hurried = false;
let wake = () => {};

export function refreshSoon() {
  hurried = true;
  wake();
}

export async function refreshForEver(round) {
  for (;;) {
    hurried = false;
    if (!document.hidden) await round();
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, hurried ? 0 : REFRESH_MILLISECONDS);
    });
  }
}
