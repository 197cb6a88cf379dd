// The list of shaders, with its filters and its order.

const ORDERS = {
  "": { words: "verdict", compare: () => 0 },
  error: { words: "largest error first", compare: (a, b) => byError(a.error, b.error) },
  smallest: { words: "smallest error first", compare: (a, b) => !a.error - !b.error || byError(b.error, a.error) },
  basis: { words: "unsettled, tested, proved", compare: (a, b) => strengthOf(a) - strengthOf(b) },
  path: { words: "path", compare: (a, b) => (a.path > b.path) - (a.path < b.path) },
};
function strengthOf({ basis }) {
  return basis ? Object.keys(BASES).indexOf(basis.type) : Object.keys(BASES).length;
}

/** The shaders that the filters let through, in the chosen order. */
let matches = shaders;

const checkWithCause = (shader, cause) =>
  Object.keys(shader.checks).find((name) => keyOf(name, shader.checks[name]) === cause);

/** Sets the controls from the address and filters by what they then show, so the two always agree. */
function applyFilters(address) {
  for (const id of CONTROLS) {
    const control = byId(id);
    if (control.value !== (address[id] ?? "")) control.value = address[id] ?? "";
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  const [path, verdict, name, cause, error, basis, sort] = CONTROLS.map((id) => byId(id).value);
  // Nearly every shader has every check, so a check alone stands for those that it did not pass.
  byId("verdict").options[0].text = name ? "any but pass" : "any";
  const hasVerdict = (own) => (verdict ? own?.status === verdict : !name || (own && own.status !== "pass"));
  matches = shaders.filter((shader) =>
    hasVerdict(name ? shader.checks[name] : shader) && (!cause || checkWithCause(shader, cause)) &&
    (!error || shader.error?.type === error) && (!basis || shader.basis?.type === basis) &&
    shader.path.toLowerCase().includes(path.toLowerCase())).sort(ORDERS[sort].compare);
}

/** The first line of a check's reason, and the source line that it points at. */
function findingView(shader, name) {
  const check = shader.checks[name];
  const isRepeated = name === "run" && shader.checks.simulation && repeatsRun(shader, "simulation");
  const lines = linesOf(check).filter((each) => each.text);
  const line = lines.find((each) => each.version === "after" && !each.generated) ?? lines[0];
  return make("div", { className: "finding" },
    make("strong", { className: check.status }, name, isRepeated && " and simulation"),
    make("div", {},
      make("p", {}, check.reason.split("\n")[0] || check.summary || check.status),
      line && make("p", {}, span("quiet", `${line.role} `, line.at, " "), make("code", {}, line.text))));
}

/** Tells of every check that failed or was inconclusive, and of the one that the filters have `chosen`. */
function listItem(shader, chosen) {
  const checks = Object.entries(shader.checks);
  const isTold = ([name, check]) => name === chosen || (check.status !== "pass" && !repeatsRun(shader, name) &&
    (check.status !== "skipped" || (name === shader.unsettled && shader.basis)));
  const { run, mlir } = shader.checks;
  const symbols = { pass: "✓", fail: "✗", inconclusive: "?", skipped: "–" };
  return make("li", {},
    make("div", { className: "title" },
      make("a", { href: addressOfShader(shader.index), id: `shader-${shader.index}` }, shader.path),
      marksOf(shader),
      span("badges", checks.map(([name, check]) => Object.assign(
        badge(check, `${symbols[check.status]} ${name}`),
        { role: "img", ariaLabel: `${name}: ${check.status}`, title: check.status })))),
    checks.filter(isTold).map(([name]) => findingView(shader, name)),
    Object.entries({ run, mlir }).map(([name, check]) =>
      check?.summary && !isTold([name, check]) && make("p", { className: "quiet" }, check.summary)),
    shader.status !== "fail" && coverageView(run, true));
}

/** Pages count from 1. One that does not exist gives way to the nearest. */
function showList(wanted) {
  const page = Math.max(1, Math.min(Math.floor(wanted) || 1, Math.ceil(matches.length / PAGE_SIZE)));
  const first = (page - 1) * PAGE_SIZE, shown = matches.slice(first, first + PAGE_SIZE), cause = byId("cause").value;
  byId("shaders").replaceChildren(
    ...shown.map((shader) => listItem(shader, cause ? checkWithCause(shader, cause) : byId("check").value)));
  const total = counted(shaders.length, "shader");
  const count = matches.length === shaders.length ? total
    : `${number(matches.length)} of ${total} ${matches.length === 1 ? "matches" : "match"}`;
  byId("range").textContent = matches.length > PAGE_SIZE
    ? `${count}; showing ${number(first + 1)} to ${number(first + shown.length)}` : count;
  byId("clear").hidden = CONTROLS.every((id) => id === "sort" || !byId(id).value);
  for (const button of document.querySelectorAll("button[data-step]")) {
    const next = page + Number(button.dataset.step);
    button.hidden = matches.length <= PAGE_SIZE;
    button.disabled = next < 1 || (next - 1) * PAGE_SIZE >= matches.length;
    button.onclick = () => goToList(addressWith({ page: next > 1 ? next : "", at: "" }));
  }
}

function goToList(address) {
  go(address);
  byId("list").focus();
  byId("list").scrollIntoView();
}

/** Drops all other filters, and keeps the order. */
function filterBy(values) {
  const cleared = [...CONTROLS, "page", "at"].filter((id) => id !== "sort").map((id) => [id, ""]);
  goToList(addressWith({ ...Object.fromEntries(cleared), ...values }));
}

function showFilters(causes) {
  const fill = (id, options) => {
    for (const option of [new Option("any", ""), ...options]) byId(id).append(option);
  };
  const withCount = (words, type, field) =>
    new Option(`${words} (${number(shaders.filter((shader) => shader[field]?.type === type).length)})`, type);
  fill("verdict", STATUSES.map((status) => new Option(status)));
  fill("check", checkNames.map((name) => new Option(name)));
  fill("cause", causes.map(({ key, count }) => new Option(`${number(count)} × ${key}`, key)));
  fill("error", Object.entries(ERRORS).map(([type, { words }]) => withCount(words, type, "error")));
  fill("basis", Object.keys(BASES).reverse().map((type) => withCount(type, type, "basis")));
  byId("sort").append(...Object.entries(ORDERS).map(([order, { words }]) => new Option(words, order)));
  // A path that is being typed takes one entry of the history, and not one for each letter.
  byId("filters").oninput = ({ target }) =>
    go(addressWith({ [target.id]: target.value, page: "", at: "" }), target.id === "path" && "path" in readAddress());
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("clear").onclick = () => filterBy({});
}
