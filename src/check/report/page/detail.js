// The view of one shader.

const section = (title, ...children) => make("section", {}, make("h3", {}, title), ...children);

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

function differenceView(difference) {
  const value = (side) => make("code", {}, `${difference[side]} (${difference[`${side}_bits`]})`);
  const digits = (error) => Number(Number(error).toPrecision(3));
  const facts = [
    ["Where", `${difference.resource}, ${difference.place}`],
    ["Before", value("before")],
    ["After", value("after")],
    ["Words that differ", number(difference.words)],
    difference.largest_ulps > 0 && ["Largest error", `${digits(difference.largest_absolute)} absolute, ` +
      `${digits(difference.largest_relative)} relative, ${counted(difference.largest_ulps, "ULP")}`]];
  return make("div", { className: "difference" },
    make("dl", {}, facts.filter(Boolean).flatMap(([name, fact]) => [make("dt", {}, name), make("dd", {}, fact)])),
    histogram(difference));
}

/** `findLine` gives a function that shows a line in its source, if the page has that. */
function checkView(name, check, findLine) {
  const [head, ...rest] = check.reason.split("\n");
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
      check.summary && make("p", { className: "quiet" }, coverageBar(check), check.summary),
      listOf(check.evidence?.notes ?? check.warnings).filter((note) => note !== check.summary)
        .map((note) => make("p", { className: "quiet" }, note)),
      lines.length > 0 && make("ul", { className: "places" }, lines.map(lineView)),
      check.difference && differenceView(check.difference)));
}

/** The panes of the sources, by file. What this tool generated has one only if a line is marked. */
function sourceViews(shader, texts) {
  const lines = Object.values(shader.checks).flatMap(linesOf);
  const coverage = new Map(Object.entries(shader.checks.run?.evidence?.coverage ?? {}));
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

function sourcesSection(shader, views) {
  const legend = Object.entries(REACHES).map(([reach, words]) => span(`line ${reach}`, span("number", words)));
  return views.size > 0 && section("Source",
    shader.checks.run?.evidence?.coverage && make("p", { className: "legend" }, legend),
    make("div", { className: "sources" },
      [...views].map(([file, view]) => make("figure", {}, make("figcaption", {}, file), view))));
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

function picture(stage) {
  const isPng = stage.media_type === "image/png";
  const src = isPng ? `data:image/png;base64,${stage.content}`
    : `data:image/svg+xml,${encodeURIComponent(stage.content)}`;
  return make("img", { src, alt: stage.title, className: isPng ? "pixels" : "graph" });
}

function neighbour(index, step) {
  const order = matches.some((shader) => shader.index === index) ? matches : shaders;
  return order[order.findIndex((shader) => shader.index === index) + step];
}

function showDetail(index) {
  const shader = report.shaders[index];
  const stages = (type) => (shader.stages ?? []).filter((stage) => stage.media_type === type);
  const texts = stages("text/plain"), pictures = stages("image/png");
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
    neighbour(index, step) && make("a", { href: `#${neighbour(index, step).index}` }, text);
  const devices = new Set(Object.values(shader.checks).flatMap((check) =>
    [[check.device, check.driver], [check.against_device, check.against_driver]]
      .filter(([device]) => device).map((names) => names.join(", "))));
  const heading = make("h2", { tabIndex: -1 }, shader.path);
  byId("detail").replaceChildren(make("div", {},
    make("nav", { className: "controls" },
      make("a", { href: "#" }, "All shaders"), link(-1, "Previous"), link(1, "Next")),
    make("div", { className: "title" }, heading, badge(shader)),
    command(index),
    make("ol", { className: "rows" },
      Object.entries(shader.checks).map(([name, check]) => checkView(name,
        repeatsRun(shader, name) ? { status: check.status, reason: check.reason } : check, findLine))),
    make("p", { className: "quiet" }, [shader.target_env, ...devices].filter(Boolean).join("; ")),
    sourcesSection(shader, views),
    pictures.length > 0 && section("Pictures", make("div", { className: "pictures" },
      pictures.map((stage) => make("figure", {}, picture(stage), make("figcaption", {}, stage.title))))),
    stagesSection(texts),
    stages("image/svg+xml").map((stage) =>
      make("details", {}, make("summary", {}, stage.title), picture(stage))),
    !shader.stages && make("p", {}, "To see its source and its stages, add --html FILE to the command above.")));
  for (const view of views.values()) {
    const first = view.querySelector(".marked") ?? view.querySelector(".missed, .partly");
    if (first) view.scrollTop = first.offsetTop - view.clientHeight / 3;
  }
  heading.focus();
  scrollTo(0, 0);
}
