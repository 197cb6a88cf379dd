"use strict";
// Whatever comes from a shader enters the page as a text node or an image, never as markup.

const STATUSES = ["pass", "fail", "inconclusive", "skipped"];
const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
/** For each shader: the `command` that repeats it, and any check that leaves it `unsettled`. */
const derived = JSON.parse(byId("derived").textContent);

/** Children that are false, null or undefined are left out. */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child || child === 0) element.append(child);
  return element;
}
const span = (className, ...children) => make("span", { className }, ...children);
const section = (title, ...children) => make("section", {}, make("h3", {}, title), ...children);
const row = (tag, cells) => make("tr", {}, cells.map((cell) => make(tag, {}, cell)));
const number = (value) => Number(value).toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
/** A stored report may hold anything in the fields that this tool only passes on. */
const listOf = (value) => (Array.isArray(value) ? value.filter((each) => each !== null) : []);

function badge(check, label = check.status) {
  const known = check.status === "pass" ? " (unexpected)" : " (known)";
  return span(`badge ${check.status}`, label, check.expected_to_fail && known,
    check.evidence?.thin && " (thin)");
}

/** A bar of parts, each given as its class and its size. */
function bar(label, parts) {
  return make("span", { className: "bar", role: "img", ariaLabel: label, title: label },
    parts.filter(([, size]) => size > 0).map(([className, size]) =>
      make("span", { className, style: `flex-grow: ${Number(size)}` })));
}

function command(index) {
  const text = make("code", {}, derived[index].command);
  const copy = make("button", { ariaLabel: "Copy the command" }, "Copy");
  copy.onclick = () => {
    getSelection().selectAllChildren(text);
    navigator.clipboard?.writeText(text.textContent).then(() => { copy.textContent = "Copied"; }, () => {});
  };
  return make("div", { className: "command" }, text, copy);
}

/** The source lines that a check points at. A word that nothing wrote has no file. */
function linesOf(check) {
  return listOf(check.lines).map((line) => {
    const [, file, at] = /^(.*):(\d+)$/s.exec(line.at) ?? [];
    return { ...line, file, number: Number(at) };
  });
}

// Whether a check is the simulation, and has no pass for the same cause as the run.
function repeatsRun({ checks: { run, simulation } }, name) {
  return name === "simulation" && ["fail", "inconclusive"].includes(simulation.status) &&
    run?.status === simulation.status && run.kind === simulation.kind;
}
