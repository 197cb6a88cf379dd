// The causes, the totals and the list of shaders.

const PAGE_SIZE = 100;
const FIRST_CAUSES = 8;
const urgency = { fail: 0, inconclusive: 1, skipped: 2, pass: 3 };
const checkNames = [...new Set(report.shaders.flatMap((shader) => Object.keys(shader.checks)))];
const isThin = (shader) => shader.status === "pass" && shader.checks.run?.evidence?.thin === true;
const shaders = report.shaders
  .map((shader, index) => ({ ...shader, index }))
  .sort((a, b) => urgency[a.status] - urgency[b.status] || isThin(b) - isThin(a));
/** Those that the filters let through. */
let matches = shaders;
let page = 0;

/** Why a check deserves a look, or nothing. */
function causeOf(name, check) {
  if (check.status !== "pass") return check.cause;
  if (check.expected_to_fail) return "it is listed as a known failure";
  return name === "run" && check.evidence?.thin ? "the pass is thin: much was left untested" : undefined;
}
const keyOf = (name, check) =>
  `${name} ${check.status}${check.expected_to_fail ? " (listed)" : ""}: ${causeOf(name, check)}`;

function findCauses() {
  const causes = new Map();
  for (const shader of shaders)
    for (const [name, check] of Object.entries(shader.checks)) {
      if (causeOf(name, check) === undefined || repeatsRun(shader, name)) continue;
      const key = keyOf(name, check);
      if (!causes.has(key)) causes.set(key, { key, name, check, example: shader, count: 0 });
      ++causes.get(key).count;
    }
  const rank = ({ check }) =>
    check.expected_to_fail ? (check.status === "pass" ? 0 : 4) : urgency[check.status];
  return [...causes.values()].sort((a, b) => rank(a) - rank(b) || b.count - a.count);
}

function filterBy(values) {
  byId("filters").reset();
  for (const [id, value] of Object.entries(values)) byId(id).value = value;
  showList(0);
  byId("list").focus();
  byId("list").scrollIntoView();
}

function showCauses(causes, limit) {
  const item = ({ key, name, check, example, count }) => make("li", { className: "cause" },
    make("button", {
      className: `count ${check.status}`,
      ariaLabel: `List the ${counted(count, "shader")} with this cause`,
      onclick: () => filterBy({ cause: key }),
    }, number(count)),
    make("div", {},
      make("p", {}, badge(check, `${name} ${check.status}`), " ", make("strong", {}, causeOf(name, check))),
      make("p", { className: "quiet" }, count > 1 && "For example ",
        make("a", { href: `#${example.index}` }, example.path)),
      command(example.index)));
  const onclick = () => {
    showCauses(causes, limit + PAGE_SIZE);
    byId("causes").children[limit].querySelector("button").focus();
  };
  byId("causes").replaceChildren(...causes.slice(0, limit).map(item));
  if (causes.length > limit)
    byId("causes").append(make("li", {}, make("button", { onclick }, `${number(causes.length - limit)} more`)));
  if (causes.length === 0)
    byId("causes").append(make("li", {}, "No check failed, and none was inconclusive."));
}

function showTotals() {
  const counts = STATUSES.map((status) => [status, shaders.filter((shader) => shader.status === status).length]);
  const words = counts.filter(([, count]) => count).map(([status, count]) => `${number(count)} ${status}`);
  const idle = shaders.filter((shader) => !shader.checks.run?.evidence?.fills).length;
  const unchanged = shaders.filter(({ checks: { mlir } }) => mlir?.status === "pass" && mlir.changed === false).length;
  byId("headline").append(make("span", {},
    `${counted(shaders.length, "shader")}${words.length ? ": " : ""}${words.join(", ")}. `,
    idle > 0 && report.command !== "diff" && `${number(idle)} never ran. `,
    unchanged > 0 && `${number(unchanged)} unchanged by the passes. `,
    report.shard && `Shard ${report.shard.index} of ${report.shard.count}. `,
    !report.complete && span("fail", "The run was interrupted.")));
  byId("share").append(bar(words.join(", "), counts));
  const cell = (name, status) => {
    const total = shaders.filter((shader) => shader.checks[name]?.status === status).length;
    const onclick = () => filterBy({ check: name, verdict: status });
    const ariaLabel = `${name}: ${total} ${status}`;
    return total ? make("button", { className: `link ${status}`, ariaLabel, onclick }, number(total))
      : span("quiet", "0");
  };
  byId("totals").append(
    row("th", ["", ...STATUSES]),
    ...checkNames.map((name) => row("td", [name, ...STATUSES.map((status) => cell(name, status))])));
}

function listItem(shader, chosen) {
  const checks = Object.entries(shader.checks);
  const own = shader.checks[chosen] ?? (shader.status === "pass" ? shader.checks.run
    : checks.map(([, check]) => check).find((check) => check.status === shader.status));
  const lines = linesOf(own ?? {}).filter((each) => each.text);
  const line = lines.find((each) => each.version === "after" && !each.generated) ?? lines[0];
  const mark = { pass: "✓", fail: "✗", inconclusive: "?", skipped: "–" };
  return make("li", {},
    make("div", { className: "title" },
      make("a", { href: `#${shader.index}`, id: `shader-${shader.index}` }, shader.path),
      span("badges", checks.map(([name, check]) => Object.assign(
        badge(check, `${mark[check.status]} ${name}`),
        { role: "img", ariaLabel: `${name}: ${check.status}`, title: check.status })))),
    own?.reason && make("p", {}, own.reason.split("\n")[0]),
    line && make("p", {}, span("quiet", `${line.role} `, line.at, " "), make("code", {}, line.text)),
    own?.summary && make("p", { className: "quiet" }, coverageBar(own), own.summary),
    shader.checks.mlir?.summary && own !== shader.checks.mlir &&
      make("p", { className: "quiet" }, shader.checks.mlir.summary));
}

function showList(newPage) {
  page = newPage;
  const [verdict, name, cause, path] = ["verdict", "check", "cause", "path"].map((id) => byId(id).value);
  const withCause = (shader) => Object.entries(shader.checks).find((entry) => keyOf(...entry) === cause);
  matches = shaders.filter((shader) =>
    (!verdict || (name ? shader.checks[name] : shader)?.status === verdict) &&
    (!cause || withCause(shader)) && shader.path.toLowerCase().includes(path.toLowerCase()));
  const shown = matches.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
  byId("shaders").replaceChildren(
    ...shown.map((shader) => listItem(shader, cause ? withCause(shader)[0] : name)));
  const end = page * PAGE_SIZE + shown.length;
  byId("range").textContent = shown.length
    ? `${number(page * PAGE_SIZE + 1)} to ${number(end)} of ${number(matches.length)}` : "No shader matches.";
  byId("previous").disabled = page === 0;
  byId("next").disabled = end >= matches.length;
}

function showOverview() {
  const causes = findCauses();
  showCauses(causes.filter(({ check }) => check.status !== "skipped"), FIRST_CAUSES);
  showTotals();
  const fill = (id, options) => {
    for (const option of [new Option("any", ""), ...options]) byId(id).append(option);
  };
  fill("verdict", STATUSES.map((status) => new Option(status)));
  fill("check", checkNames.map((name) => new Option(name)));
  fill("cause", causes.map(({ key, count }) => new Option(`${number(count)} × ${key}`, key)));
  showList(0);
  byId("filters").oninput = () => showList(0);
  byId("filters").onsubmit = (event) => event.preventDefault();
  for (const [id, step] of [["previous", -1], ["next", 1]])
    byId(id).onclick = () => {
      showList(page + step);
      byId("list").focus();
    };
}
