"use strict";
// Whatever comes from a shader enters the page as a text node or an image, never as markup.

const STATUSES = ["pass", "fail", "inconclusive", "skipped"];
const PAGE_SIZE = 100;
const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
const commands = JSON.parse(byId("commands").textContent);
const checkNames = [...new Set(report.shaders.flatMap((shader) => Object.keys(shader.checks)))];
const urgency = { fail: 0, inconclusive: 1, skipped: 2, pass: 3 };
const shaders = report.shaders
  .map((shader, index) => ({ ...shader, index }))
  .sort((a, b) => urgency[a.status] - urgency[b.status]);
let page = 0;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
const row = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
const causeOf = (name, check) => `${name} ${check.status}: ${check.cause}`;

function badge(check) {
  const known = check.status === "pass" ? " (unexpected)" : " (known)";
  return make("span", { className: check.status }, check.status + (check.expected_to_fail ? known : ""));
}

function showTotals() {
  const count = (status) => shaders.filter((shader) => shader.status === status).length;
  const counts = STATUSES.filter(count).map((status) => `${count(status)} ${status}`);
  byId("headline").append(
    `${shaders.length} shader${shaders.length === 1 ? "" : "s"}: ${counts.join(", ")}. `,
    report.shard ? `Shard ${report.shard.index} of ${report.shard.count}. ` : "",
    report.complete ? "" : make("span", { className: "fail" }, "The run was interrupted."));
  const cell = (name, status) => {
    const total = shaders.filter((shader) => shader.checks[name]?.status === status).length;
    const onclick = () => {
      byId("filters").reset();
      byId("check").value = name;
      byId("verdict").value = status;
      showList(0);
    };
    return total ? make("button", { onclick }, make("span", { className: status }, `${total}`)) : "0";
  };
  byId("totals").append(
    row("th", ["check", ...STATUSES]),
    ...checkNames.map((name) => row("td", [name, ...STATUSES.map((status) => cell(name, status))])));
}

function fillFilters() {
  const causes = new Map();
  for (const shader of shaders)
    for (const [name, check] of Object.entries(shader.checks))
      if (check.status !== "pass") {
        const cause = causeOf(name, check);
        causes.set(cause, (causes.get(cause) ?? 0) + 1);
      }
  const fill = (id, options) => byId(id).append(new Option("any", ""), ...options);
  fill("verdict", STATUSES.map((status) => new Option(status)));
  fill("check", checkNames.map((name) => new Option(name)));
  fill("cause", [...causes].sort((a, b) => b[1] - a[1])
    .map(([cause, total]) => new Option(`${total} × ${cause}`, cause)));
}

function showList(newPage) {
  page = newPage;
  const [verdict, name, cause, path] = ["verdict", "check", "cause", "path"].map((id) => byId(id).value);
  const hasCause = (shader) => Object.entries(shader.checks).some((entry) => causeOf(...entry) === cause);
  const matches = shaders.filter((shader) =>
    (!verdict || (name ? shader.checks[name] : shader)?.status === verdict) &&
    (!cause || hasCause(shader)) && shader.path.toLowerCase().includes(path.toLowerCase()));
  const shown = matches.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
  const reasonOf = (shader) => {
    const worst = Object.values(shader.checks).find((check) => check.status === shader.status);
    return (shader.checks[name] ?? worst)?.reason.split("\n")[0] ?? "";
  };
  byId("shaders").replaceChildren(
    row("th", ["shader", ...checkNames, "reason"]),
    ...shown.map((shader) => row("td", [
      make("a", { href: `#${shader.index}` }, shader.path),
      ...checkNames.map((each) => (shader.checks[each] ? badge(shader.checks[each]) : "")),
      reasonOf(shader)])));
  const end = page * PAGE_SIZE + shown.length;
  byId("range").textContent =
    shown.length ? `${page * PAGE_SIZE + 1} to ${end} of ${matches.length}` : "No shader matches.";
  byId("previous").disabled = page === 0;
  byId("next").disabled = end >= matches.length;
}

function figure(stage) {
  const isPng = stage.media_type === "image/png";
  const source = () => isPng ? `data:image/png;base64,${stage.content}`
    : `data:image/svg+xml,${encodeURIComponent(stage.content)}`;
  const content = stage.media_type === "text/plain" ? make("pre", { tabIndex: 0 }, stage.content)
    : make("img", { src: source(), alt: stage.title, className: isPng ? "pixels" : "" });
  return make("figure", {}, make("figcaption", {}, stage.title), content);
}

function showDetail() {
  const index = location.hash.slice(1);
  const shader = /^\d+$/.test(index) ? report.shaders[index] : undefined;
  byId("overview").hidden = Boolean(shader);
  byId("detail").hidden = !shader;
  if (!shader) return;
  const checks = Object.entries(shader.checks);
  const remarks = (check) => [check.reason.split("\n")[0], check.summary, check.device, check.driver];
  const stages = (type) => (shader.stages ?? []).filter((stage) => stage.media_type === type).map(figure);
  byId("detail").replaceChildren(
    make("a", { href: "#" }, "All shaders"),
    make("h2", {}, shader.path),
    make("pre", {}, commands[index]),
    make("table", {}, ...checks.map(([name, check]) =>
      row("td", [name, badge(check), remarks(check).filter(Boolean).join("; ")]))),
    ...checks.filter(([, check]) => check.reason.includes("\n"))
      .flatMap(([name, check]) => [make("h3", {}, name), make("pre", {}, check.reason)]),
    make("div", { className: "pictures" }, ...stages("image/png")),
    make("div", { className: "side-by-side" }, ...stages("text/plain")),
    ...stages("image/svg+xml"),
    shader.stages ? "" : make("p", {}, "To see its stages, add --html FILE to the command above."));
}

showTotals();
fillFilters();
showList(0);
showDetail();
byId("filters").oninput = () => showList(0);
byId("filters").onsubmit = (event) => event.preventDefault();
byId("previous").onclick = () => showList(page - 1);
byId("next").onclick = () => showList(page + 1);
window.onhashchange = showDetail;
