// Numbers and origins, for people.

export const count = (number, options) => number.toLocaleString("en", options);
export const counted = (number, one, many = `${one}s`) =>
  `${count(number)} ${number === 1 ? one : many}`;
export const shownOf = (items, total) =>
  items.length < total ? `the first ${count(items.length)} of ${count(total)}` : count(total);

export const authorOf = (origin) => origin.author + (origin.site ? ` (${origin.site})` : "");
export const chainOf = (change) => change.chain.map(authorOf).join(" \u2190 ");

export function bytes(size) {
  if (size < 1024) return `${size} B`;
  return size < 2 ** 20 ? `${(size / 1024).toFixed(1)} KiB` : `${(size / 2 ** 20).toFixed(1)} MiB`;
}

export const duration = (seconds) =>
  seconds < 1e-3 ? `${(seconds * 1e6).toFixed(1)} \u00b5s` : `${(seconds * 1e3).toFixed(2)} ms`;
