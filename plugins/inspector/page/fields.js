// The panel of one component, with an editor for each field.

import { command } from "./commands.js";
import { element, note, setChildren } from "./dom.js";
import { shownOf } from "./words.js";

// Text and single handles are shown and typed without JSON's quotes.
const isQuoted = (field) =>
  field.kind === "text" || (field.kind === "entity" && !field.text.startsWith("["));
const isChoice = (field) => field.names.length > 0 && !field.text.startsWith("[");
const WORDS = /[^\s,[\]]+/g;

function shownText(field) {
  if (isQuoted(field)) return JSON.parse(field.text) ?? "null";
  return field.text.replace(WORDS, (word) => field.names.find(({ text }) => text === word)?.name ?? word);
}

// JSON has no .5, 5. or +5, and needs quotes around NaN and the largest whole numbers.
function numberText(kind, word) {
  if (/^(NaN|-?Infinity)$/.test(word)) return `"${word}"`;
  if (kind.endsWith("int64") && /^-?\d{16,}$/.test(word)) return `"${word}"`;
  const parts = /^(?:\+|(-))?(?=\.?\d)0*(\d*)(?:\.(\d*))?(e[-+]?\d+)?$/i.exec(word);
  if (!parts) return word;
  const [, sign = "", whole, fraction, exponent = ""] = parts;
  return `${sign}${whole || 0}${fraction ? `.${fraction}` : ""}${exponent}`;
}

function typedText(field, typed) {
  if (field.kind === "text") return JSON.stringify(typed);
  const text = typed.trim();
  if (isQuoted(field)) return text === "null" ? text : JSON.stringify(text);
  const number = (word) =>
    field.names.length && /^\p{ID_Start}|^_/u.test(word) ? JSON.stringify(word) : numberText(field.kind, word);
  return text.startsWith("[") ? text.replace(WORDS, number) : number(text);
}

// Its last option stands for a number that has no name, and is hidden otherwise.
function fieldChoice(id, component, field) {
  const select = element("select", { name: `${component.name}.${field.name}` },
    ...field.names.map(({ name, text }) => element("option", { value: text }, name)),
    element("option"));
  select.onchange = async () => {
    await command("edit", { id, component: component.name, field: field.name, text: select.value });
    select.blur();
  };
  return element("label", { title: field.kind }, element("span", {}, field.name), select);
}

function showChoice(select, field) {
  const isNamed = field.names.some(({ text }) => text === field.text);
  const text = isNamed ? "" : field.text;
  Object.assign(select.lastChild, { value: text, text, hidden: isNamed, disabled: isNamed });
  select.value = field.text;
}

function fieldEditor(id, component, field) {
  const input = element("input", { name: `${component.name}.${field.name}`, spellcheck: false });
  input.onfocus = () => input.select();
  input.onblur = () => { input.ariaInvalid = null; };
  input.onkeydown = async ({ key }) => {
    if (key === "Escape") input.blur();
    if (key !== "Enter") return;
    const text = typedText(field, input.value);
    if (await command("edit", { id, component: component.name, field: field.name, text })) {
      input.blur();
    } else {
      input.ariaInvalid = "true";
    }
  };
  return element("label", { title: `${field.kind}; Enter applies, Esc cancels` },
    element("span", {}, field.name), input);
}

export function componentPanel(id, component) {
  const notes = [component.tag && "tag", component.sparse && "sparse",
    component.transient && "transient", !component.enabled && "off"].filter(Boolean).join(", ");
  const contents = component.buffer
    ? [element("pre")]
    : component.fields.map((field) => (isChoice(field) ? fieldChoice : fieldEditor)(id, component, field));
  return element("div", { className: "component" },
    element("h3", {}, component.name, " ", note(notes)),
    element("div", { className: "fields" }, ...contents));
}

// Changes whenever a component needs a new panel, as a reload may bring about.
export const shapeOf = ({ name, enabled, sparse, transient, buffer, fields }) => [
  name, enabled, sparse, transient, Boolean(buffer),
  fields.map((field) => [field.name, field.kind, isQuoted(field), isChoice(field), field.names])];

export function showValues(panel, { fields, buffer }) {
  panel.querySelectorAll("input, select").forEach((input, index) => {
    if (input === document.activeElement) return;
    if (isChoice(fields[index])) showChoice(input, fields[index]);
    else input.value = shownText(fields[index]);
  });
  if (buffer) {
    setChildren(panel.querySelector("pre"),
      [`items: ${shownOf(buffer.items, buffer.length)}`, ...buffer.items].join("\n"));
  }
}
