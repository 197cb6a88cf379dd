// The view of one shader.

/** How many floats are how many ULPs off, in steps of powers of two. */
function histogram(difference) {
  const counts = listOf(difference.ulps_histogram).map(Number);
  const first = counts.findIndex((count) => count > 0), most = Math.max(...counts);
  if (first < 0) return null;
  const bound = (power) => (power <= 9 ? number(2 ** power) : ["2", make("sup", {}, power)]);
  const column = (count, digits) => {
    const range = digits < 2 ? counted(digits, "ULP")
      : `${number(2 ** (digits - 1))} to below ${number(2 ** digits)} ULPs`;
    const label = `${counted(count, "float")}: ${range}`;
    return make("li", { title: label, ariaLabel: label },
      span("quiet", count > 0 && number(count)),
      make("span", { className: "column", style: `height: ${count > 0 ? 0.1 + 4.5 * count / most : 0}rem` }),
      span("bound", digits === 0 ? "0" : bound(digits - 1)));
  };
  return make("figure", {},
    make("figcaption", {}, "Floats that differ, by their distance in ULPs"),
    make("ol", { className: "histogram", tabIndex: 0 }, counts.map(column).slice(first)));
}

/** The facts are pairs of a name and a value. Those whose value is false or empty are left out. */
function factsView(facts) {
  const known = facts.filter(([, fact]) => fact && fact.length !== 0);
  return known.length > 0 &&
    make("dl", {}, known.flatMap(([name, fact]) => [make("dt", {}, name), make("dd", {}, fact)]));
}

const eachOnALine = (texts) => listOf(texts).map((text) => make("p", {}, text));

function differenceView(difference) {
  const value = (side) => (difference[`written_${side}`] === false ? "not written"
    : make("code", {}, `${difference[side]} (${difference[`${side}_bits`]})`));
  const isMeasured = difference.largest_ulps > 0 && difference.written_before !== false && difference.written_after !== false;
  const errors = [`${figure(Number(difference.largest_absolute))} absolute`,
    difference.largest_relative > 0 && `${figure(Number(difference.largest_relative))} relative`,
    counted(difference.largest_ulps, "ULP")];
  return make("div", { className: "difference" },
    factsView([
      ["Where", `${difference.resource}, ${difference.place}`],
      ["Before", value("before")],
      ["After", value("after")],
      ["Words that differ", number(difference.words)],
      ["Largest error", isMeasured && errors.filter(Boolean).join(", ")],
      ["Different", eachOnALine(difference.different_outputs)],
      ["Rounding only", eachOnALine(difference.rounded_outputs)],
      ["The same", eachOnALine(difference.same_outputs)]]),
    isMeasured && histogram(difference));
}

/** `findLine` gives a function that shows a line in its source, if the page has that. */
function checkView(name, check, findLine) {
  const [head, ...further] = check.reason.split("\n");
  // Where there are several outputs, the reason goes on with a line for each class, as the table does.
  const classes = ["different", "rounded", "same"].map((each) => listOf(check.difference?.[`${each}_outputs`]));
  const rest = further.slice(classes.flat().length < 2 ? 0 : classes.filter((names) => names.length > 0).length);
  const lineView = (line) => {
    const onclick = findLine(line);
    return make("li", {}, span("quiet", `${line.role}, ${line.version}`),
      onclick ? make("button", { className: "link", onclick }, line.at)
        : span("", line.at ?? "no store writes that word"),
      make("code", {}, line.text));
  };
  const lines = linesOf(check);
  return make("li", { className: "check" },
    make("strong", {}, name), make("div", {}, badge(check)),
    make("div", {},
      head && make("p", {}, head),
      rest.length > 0 && make("pre", { tabIndex: 0 }, rest.join("\n")),
      check.summary && make("p", { className: "quiet" }, check.summary),
      coverageView(check),
      listOf(check.evidence?.notes ?? check.warnings).filter((note) => note !== check.summary)
        .map((note) => make("p", { className: "quiet" }, note)),
      lines.length > 0 && make("ul", { className: "places" }, lines.map(lineView)),
      check.difference && differenceView(check.difference),
      factsView([["Rounding only", !check.difference && eachOnALine(check.evidence?.rounded_outputs)],
        ["Saved arrays", eachOnALine(check.arrays)]])));
}

/** The evidence that has the coverage: that of the device, or else that of the simulator. */
const measuredEvidence = ({ checks }) =>
  [checks.run?.evidence, checks.simulation?.evidence].find((evidence) => evidence?.blocks_total > 0);
const coverageByFile = (shader) => new Map(Object.entries(measuredEvidence(shader)?.coverage ?? {}));

/** The panes of the sources, by file. What this tool generated has one only if a line is marked. */
function sourceViews(shader, texts) {
  const lines = Object.values(shader.checks).flatMap(linesOf);
  const coverage = coverageByFile(shader);
  const views = new Map();
  for (const stage of texts.filter((each) => each.file)) {
    const marks = new Map();
    for (const line of lines.filter((each) => each.file === stage.file))
      marks.set(line.number, (marks.get(line.number) ?? new Set()).add(line.role));
    if (stage === texts[0] || marks.size > 0 || coverage.has(stage.file))
      views.set(stage.file, sourceView(stage, marks, coverage.get(stage.file)));
  }
  return views;
}

function sourcesSection(shader, views, findLine) {
  const coverage = coverageByFile(shader);
  const legend = Object.entries(REACHES).map(([reach, words]) => span(`line ${reach}`, span("number", words)));
  const pane = ([file, view]) => make("figure", {}, make("figcaption", {}, file),
    coverage.has(file) && coverageInWords(coverage.get(file), (number) => findLine({ file, number })?.()), view);
  return views.size > 0 && section("Source",
    coverage.size > 0 && make("p", { className: "legend" }, legend),
    make("div", { className: "sources" }, [...views].map(pane)));
}

function stagesSection(texts) {
  if (texts.length < 2 && (texts.length === 0 || texts[0].file)) return null;
  // At first, the earliest stage that has a later form in its own language, beside the last such.
  const language = (stage) => stage.title.split(",")[0];
  const lastLike = (stage) => texts.findLastIndex((other) => language(other) === language(stage));
  const left = Math.max(0, texts.findIndex((stage, index) => lastLike(stage) > index));
  const right = lastLike(texts[left]) > left ? lastLike(texts[left]) : texts.length - 1;
  const choice = (id, chosen) => make("select", { id },
    texts.map((stage, index) => new Option(stage.title, index, false, index === chosen)));
  const choices = [choice("left", left), choice("right", right)];
  const lenient = make("input", { type: "checkbox", id: "lenient", checked: true });
  const view = make("div", {});
  const oninput = () =>
    view.replaceChildren(...diffView(...choices.map((each) => texts[each.value]), lenient.checked));
  oninput();
  return section("Stages",
    make("div", { className: "controls", oninput },
      make("label", {}, "Compare ", choices[0]), make("label", {}, "with ", choices[1]),
      make("label", {}, lenient, " Ignore spaces and the numbers of ids")),
    view);
}

function neighbour(index, step) {
  const order = matches.some((shader) => shader.index === index) ? matches : shaders;
  return order[order.findIndex((shader) => shader.index === index) + step];
}

function showDetail(index) {
  const shader = marked[index];
  const stages = (type) => (shader.stages ?? []).filter((stage) => stage.media_type === type);
  const texts = stages("text/plain");
  const views = sourceViews(shader, texts);
  const findLine = (line) => {
    const element = views.get(line.file)?.querySelector(`[data-number="${line.number}"]`);
    return element && (() => {
      element.tabIndex = -1;
      element.focus({ preventScroll: true });
      element.scrollIntoView({ block: "center" });
    });
  };
  const link = (step, text) =>
    neighbour(index, step) && make("a", { href: addressOfShader(neighbour(index, step).index) }, text);
  const devices = new Set(Object.values(shader.checks).flatMap((check) =>
    [[check.device, check.driver], [check.against_device, check.against_driver]]
      .filter(([device]) => device).map((names) => names.join(", "))));
  const heading = make("h2", { tabIndex: -1 }, shader.path);
  byId("detail").replaceChildren(make("div", {},
    make("nav", { className: "controls" },
      make("a", { href: addressWith({ shader: undefined }) }, "Back to the list"), link(-1, "Previous"), link(1, "Next")),
    make("div", { className: "title" }, heading, badge(shader), marksOf(shader)),
    shader.basis && make("p", { className: "quiet" }, shader.basis.why),
    command(index),
    make("ol", { className: "rows" },
      Object.entries(shader.checks).map(([name, check]) => checkView(name,
        repeatsRun(shader, name) ? { status: check.status, reason: check.reason.split("\n")[0] } : check, findLine))),
    make("p", { className: "quiet" }, [shader.target_env, ...devices].filter(Boolean).join("; ")),
    sourcesSection(shader, views, findLine),
    picturesSection(stages("image/png")),
    stagesSection(texts),
    stages("image/svg+xml").map((stage) => graphView(stage, measuredEvidence(shader))),
    !shader.stages && make("p", {}, "To see its source and its stages, add --html FILE to the command above.")));
  for (const view of views.values()) {
    const first = view.querySelector(".marked") ?? view.querySelector(".missed, .partly");
    if (first) view.scrollTop = first.offsetTop - view.clientHeight / 3;
  }
  heading.focus();
  scrollTo(0, 0);
}
