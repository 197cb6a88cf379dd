// The causes and the totals.

const PAGE_SIZE = 100;
const FIRST_CAUSES = 8;
const urgency = { fail: 0, inconclusive: 1, skipped: 2, pass: 3 };
const checkNames = [...new Set(report.shaders.flatMap((shader) => Object.keys(shader.checks)))];
const isThin = (shader) => shader.status === "pass" && shader.checks.run?.evidence?.thin === true;
/** In the order of the report, with what the page works out for each. */
const marked = report.shaders.map((shader, index) => {
  const { unsettled } = derived[index];
  return { ...shader, index, unsettled, error: errorOf(shader), basis: basisOf(shader, unsettled) };
});
const shaders = [...marked].sort((a, b) =>
  urgency[a.status] - urgency[b.status] || isThin(b) - isThin(a) || byError(a.error, b.error));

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

function exampleLink({ index, path }) {
  const link = make("a", { href: addressOfShader(index) }, path);
  link.dataset.index = index;
  return link;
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
        exampleLink(example)),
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

function showOverview() {
  const causes = findCauses();
  showCauses(causes.filter(({ check }) => check.status !== "skipped"), FIRST_CAUSES);
  showTotals();
  showFilters(causes);
}
