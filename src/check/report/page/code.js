// Text with line numbers: a source with its coverage, and two stages as a diff.

const CONTEXT = 3;
/** No more rows than this enter the document at a time. */
const CHUNK = 1500;
const splitLines = (text) => text.replace(/\n$/, "").split("\n");

/** Rows `first` to `end`. Runs that are not `isShown`, and all beyond `most` rows, hide behind buttons. */
function folded(first, end, isShown, render, most = CHUNK) {
  const nodes = [];
  const fold = (from, to, inner, what) => {
    const button = make("button", { className: "fold" }, `Show ${number(to - from)} ${what}`);
    button.onclick = () => {
      const rows = folded(from, to, inner, render);
      button.replaceWith(...rows);
      rows[0].tabIndex = rows[0].tagName === "BUTTON" ? 0 : -1;
      rows[0].focus({ preventScroll: true });
    };
    nodes.push(button);
  };
  for (let at = first; at < end;) {
    if (nodes.length >= most) {
      fold(at, end, isShown, "further lines");
      break;
    }
    let next = at;
    while (next < end && !isShown(next)) ++next;
    if (next - at > CONTEXT) fold(at, (at = next), () => true, "lines");
    else nodes.push(render(at++));
  }
  return nodes;
}

/** Whether any row within the context of this one passes `test`. */
function isNear(at, test) {
  for (let other = at - CONTEXT; other <= at + CONTEXT; ++other) if (test(other)) return true;
  return false;
}

const REACHES = { ran: "ran", partly: "ran in part", missed: "never ran" };

/** `marks` has the roles of lines by their numbers, and `coverage` the lists of a file in JSON. */
function sourceView(stage, marks, coverage) {
  const lines = splitLines(stage.content);
  const reaches = new Map(Object.keys(REACHES).flatMap((reach) =>
    listOf(coverage?.[reach]).map((line) => [line, reach])));
  const render = (at) => {
    const reach = reaches.get(at + 1), roles = [...marks.get(at + 1) ?? []];
    const line = make("div", { className: `line ${reach ?? ""} ${roles.length ? "marked" : ""}` },
      make("span", { className: "number", title: REACHES[reach] ?? "" }, at + 1),
      make("code", {}, lines[at], roles.map((role) => span("role", role))));
    line.dataset.number = at + 1;
    return line;
  };
  // A long file shows only what is around its marked lines and those that did not run, but all of those.
  const matters = (line) => marks.has(line) || (reaches.get(line) ?? "ran") !== "ran";
  const isExcerpt = lines.length > CHUNK && lines.some((_, at) => matters(at + 1));
  return make("div", { className: "code source", tabIndex: 0, role: "group", ariaLabel: stage.file },
    isExcerpt ? folded(0, lines.length, (at) => isNear(at + 1, matters), render, Infinity)
      : folded(0, lines.length, () => true, render));
}

/** Runs of consecutive numbers, each as its first and its last. */
function rangesOf(numbers) {
  const ranges = [];
  for (const each of numbers)
    if (ranges.at(-1)?.[1] === each - 1) ranges.at(-1)[1] = each;
    else ranges.push([each, each]);
  return ranges;
}

/** The coverage of a file in sentences. `showLine` goes to a line by its number. */
function coverageInWords(coverage, showLine) {
  const MOST_RANGES = 12;
  const [ran, partly, missed] = Object.keys(REACHES).map((reach) => listOf(coverage[reach]));
  const sentence = (numbers, words) => {
    const ranges = rangesOf(numbers), rest = numbers.filter((line) => line >= ranges[MOST_RANGES]?.[0]).length;
    const link = ([first, last], index) => [index > 0 && ", ",
      make("button", { className: "link", onclick: () => showLine(first) }, first < last ? `${first} to ${last}` : first)];
    return numbers.length === 0 ? [] : [numbers.length === 1 ? " Line " : " Lines ",
      ...ranges.slice(0, MOST_RANGES).flatMap(link), rest > 0 && ` and ${number(rest)} more`, ` ${words}.`];
  };
  const all = ran.length + partly.length + missed.length;
  return make("p", { className: "reach" },
    ran.length === all ? "Every line with code ran." : `${number(ran.length)} of ${counted(all, "line")} with code ran in full.`,
    sentence(missed, REACHES.missed), sentence(partly, REACHES.partly));
}

/** The index pairs of a longest common subsequence, by Myers' algorithm. None beyond 3,000 edits. */
function commonLines(a, b) {
  const furthest = [];
  const followsSkip = (edits, skips) =>
    skips === edits || (skips !== 0 && furthest[edits - 1][skips - 1] >= furthest[edits - 1][skips]);
  const startOf = (edits, skips) => edits === 0 ? 0
    : followsSkip(edits, skips) ? furthest[edits - 1][skips - 1] + 1 : furthest[edits - 1][skips];
  for (let edits = 0; edits <= 3000; ++edits) {
    furthest.push(new Int32Array(edits + 1));
    for (let skips = 0; skips <= edits; ++skips) {
      let x = startOf(edits, skips), y = x + edits - 2 * skips;
      for (; x < a.length && y < b.length && a[x] === b[y]; ++y) ++x;
      furthest[edits][skips] = x;
      if (x < a.length || y < b.length) continue;
      const pairs = [];
      for (; edits >= 0; --edits) {
        for (x = furthest[edits][skips]; x-- > startOf(edits, skips);) pairs.push([x, x + edits - 2 * skips]);
        if (edits !== 0 && followsSkip(edits, skips)) --skips;
      }
      return pairs.reverse();
    }
  }
  return [];
}

/** `text`, with the part marked that lies between what it shares with `other` at both ends. */
function withChange(text, other) {
  if (other === undefined) return [text];
  const [own, rest] = [text, other].map((line) => line.match(/\w+|\s+|./gsu) ?? []);
  const most = Math.min(own.length, rest.length);
  let head = 0, tail = 0;
  while (head < most && own[head] === rest[head]) ++head;
  while (head + tail < most && own.at(-1 - tail) === rest.at(-1 - tail)) ++tail;
  const part = (from, to) => own.slice(from, to).join("");
  if (!/\w/.test(part(0, head) + part(own.length - tail))) return [text];
  return [part(0, head), make("mark", {}, part(head, own.length - tail)), part(own.length - tail)];
}

/** `ignored` rows differ only in white space and ids. */
function describeDiff(differing, ignored, all) {
  const share = (count) => `${number(count)} of ${counted(all, "row")} ${count === 1 ? "differs" : "differ"}`;
  if (differing === 0)
    return ignored === 0 ? "The two stages have the same text."
      : `${share(ignored)}, but only in spaces or the numbers of ids. Another id may be another value.`;
  return `${share(differing)}.` + (ignored === 0 ? "" : ` Spaces or the numbers of ids differ in ${number(ignored)} more.`);
}

/** With `isLenient`, lines that differ only in white space and ids are equal, unless no others differ. */
function diffView(left, right, isLenient) {
  const sides = [left, right].map((stage) => splitLines(stage.content));
  const keys = sides.map((lines) => lines.map((line) =>
    isLenient ? line.replace(/(%|\b_|\^bb)\d+/g, "$1").replace(/\s+/g, "") : line));
  const rows = [];
  let x = 0, y = 0;
  for (const [nextX, nextY] of [...commonLines(...keys), sides.map((lines) => lines.length)]) {
    while (x < nextX || y < nextY)
      rows.push({ at: [x < nextX ? x++ : undefined, y < nextY ? y++ : undefined], differs: true });
    if (x < sides[0].length) rows.push({ at: [x++, y++], differs: false });
  }
  const render = (index) => {
    const { at, differs } = rows[index];
    const half = (side) => at[side] === undefined ? make("div", { className: "line absent" })
      : make("div", { className: `line ${differs ? ["removed", "added"][side] : "same"}` },
        span("number", at[side] + 1),
        make("code", {}, differs ? withChange(sides[side][at[side]], sides[1 - side][at[1 - side]])
          : sides[side][at[side]]));
    return make("div", { className: "pair" }, half(0), half(1));
  };
  const count = rows.filter((each) => each.differs).length;
  const ignored = rows.filter(({ at, differs }) => !differs && sides[0][at[0]] !== sides[1][at[1]]);
  if (count === 0) for (const each of ignored) each.differs = true;
  const isShown = (index) => count + ignored.length === 0 || isNear(index, (other) => rows[other]?.differs);
  return [
    make("p", { className: "quiet", role: "status" }, left === right ? "Both sides show the same stage. Choose another to compare it with."
      : describeDiff(count, ignored.length, rows.length)),
    make("div", { className: "code diff", tabIndex: 0, role: "group", ariaLabel: "The two stages" },
      folded(0, rows.length, isShown, render))];
}
