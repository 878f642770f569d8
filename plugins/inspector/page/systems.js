// The schedule, with its times and switches.

import { get } from "./api.js";
import { command } from "./commands.js";
import { byId, element, fillTable, note, setChildren } from "./dom.js";
import { count, duration } from "./words.js";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function plot(times) {
  const highest = Math.max(1e-9, ...times);
  const shape = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [drawing, area] = [shape("svg"), shape("polygon")];
  const left = 240 - 2 * (times.length - 1);
  const points = times.map((time, i) => `${left + 2 * i},${(23 - 22 * time / highest).toFixed(1)}`);
  area.setAttribute("points", [`${left},25`, ...points, "240,25"].join(" "));
  drawing.setAttribute("viewBox", "0 0 240 24");
  drawing.setAttribute("preserveAspectRatio", "none");
  drawing.append(area);
  return drawing;
}

function systemSwitch({ name, enabled }, disabled = false) {
  const box = element("input", { type: "checkbox", name, disabled, ariaLabel: `Run ${name}` });
  box.defaultChecked = enabled;
  box.onchange = async () => {
    if (!await command("switch", { system: name, enabled: box.checked })) box.checked = enabled;
  };
  return box;
}

// The time per tick, the plot, its mean and its peak.
function timeCells({ enabled, tick_seconds, recent_seconds: times }) {
  if (!enabled) return [note("off"), "", "", ""];
  if (!times.length) return [note("idle"), "", "", ""];
  return [tick_seconds ? duration(tick_seconds) : note("idle"), plot(times),
    duration(sum(times) / times.length), duration(Math.max(...times))];
}

export async function refreshSystems() {
  const { systems, groups, tick_seconds } = await get("systems");
  const isHeldOff = (system) =>
    groups.some((group) => !group.enabled && system.groups.includes(group.name));
  const inSystems = sum(systems.filter((each) => each.enabled).map((each) => each.tick_seconds));
  setChildren(byId("systems-note"), `${duration(tick_seconds)} per tick, of which ` +
    `${duration(inSystems)} in the systems that are on; means of the latest 120 ticks`);
  fillTable("system-rows", systems, (system) => [
    systemSwitch(system, isHeldOff(system)),
    system.phase + (system.every > 1 ? `, every ${system.every}` : ""),
    system.name, ...timeCells(system), system.enabled ? duration(system.longest_seconds) : "",
    count(system.runs), system.query]);
  byId("groups").hidden = !groups.length;
  fillTable("group-rows", groups, ({ name, enabled, required }) => [
    systemSwitch({ name: `@${name}`, enabled }), `@${name}`, required,
    systems.filter((each) => each.groups.includes(name)).map((each) => each.name).join(", ")]);
}
