// The panel of one component, with an editor for each field.

import { command } from "./commands.js";
import { element, note, setChildren } from "./dom.js";
import { shownOf } from "./words.js";

// Text and single handles are shown and typed without JSON's quotes.
const isQuoted = (field) =>
  field.kind === "text" || (field.kind === "entity" && !field.text.startsWith("["));
const shownText = (field) => isQuoted(field) ? JSON.parse(field.text) ?? "null" : field.text;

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
  const number = (word) => numberText(field.kind, word);
  return text.startsWith("[") ? text.replace(/[^\s,[\]]+/g, number) : number(text);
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
  const notes = [component.tag && "tag", component.transient && "transient",
    !component.enabled && "off"].filter(Boolean).join(", ");
  const contents = component.buffer
    ? [element("pre")] : component.fields.map((field) => fieldEditor(id, component, field));
  return element("div", { className: "component" },
    element("h3", {}, component.name, " ", note(notes)),
    element("div", { className: "fields" }, ...contents));
}

// Changes whenever a component needs a new panel, as a reload may bring about.
export const shapeOf = ({ name, enabled, transient, buffer, fields }) => [
  name, enabled, transient, Boolean(buffer),
  fields.map((field) => [field.name, field.kind, isQuoted(field)])];

export function showValues(panel, { fields, buffer }) {
  panel.querySelectorAll("input").forEach((input, index) => {
    if (input !== document.activeElement) input.value = shownText(fields[index]);
  });
  if (buffer) {
    setChildren(panel.querySelector("pre"),
      [`items: ${shownOf(buffer.items, buffer.length)}`, ...buffer.items].join("\n"));
  }
}
