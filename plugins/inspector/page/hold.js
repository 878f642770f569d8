// Keeps a list of links still while somebody points at it, so that a click opens what they saw.

let subjects = new WeakMap();
let usesTouch = false; // after which :hover stays, though the finger has gone

for (const type of ["pointerdown", "pointermove"]) {
  addEventListener(type, ({ pointerType }) => { usesTouch = pointerType === "touch"; });
}

const isPointedAt = (node) =>
  (!usesTouch && node.matches(":hover")) || node.querySelector(":focus-visible") !== null;

// Whether to leave `node` as it is. It is filled all the same when it is to show another `subject`.
export function isHeld(node, subject) {
  const held = isPointedAt(node) && subjects.get(node) === subject;
  subjects.set(node, subject);
  return held;
}

// Lets each list be filled once more, to show what the user has just done.
export function releaseAll() {
  subjects = new WeakMap();
}
