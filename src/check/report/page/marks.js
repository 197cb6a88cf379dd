// What a verdict amounts to: how large its error is, what it rests on, and how much code ran.

/** From the gravest to the slightest, each with its words in the filter and its color. */
const ERRORS = {
  unwritten: { words: "written by only one version", tone: "fail" },
  value: { words: "wrong integer, NaN or infinity", tone: "fail" },
  large: { words: "large: 0.001 relative or more", tone: "fail" },
  small: { words: "small: below 0.001 relative", tone: "inconclusive" },
  rounding: { words: "rounding only", tone: "skipped" },
};
const LARGE_ERROR = 1e-3;
const SIGNIFICAND_BITS = { 16: 11, 32: 24, 64: 53 };

const figure = (error) => (error > 0 && error < 1e-3 ? error.toExponential(1) : String(Number(error.toPrecision(3))));

/** The error of a check's difference: its `type` among ERRORS, its relative `size`, and a `label`. */
function errorOfCheck({ kind, difference }) {
  const relative = Number(difference.largest_relative), absolute = Number(difference.largest_absolute);
  const bits = 4 * (String(difference.before_bits).length - "0x".length);
  // A change from zero has no relative error, but its distance in ULPs tells how large it is.
  const ulps = Math.max(difference.largest_ulps, difference.ulps);
  const size = relative >= LARGE_ERROR ? relative
    : Math.max(relative, Math.min(1, ulps / 2 ** (SIGNIFICAND_BITS[bits] ?? 24)));
  const amount = relative > 0 && relative === size ? `: ${figure(relative)} relative`
    : absolute > 0 ? `: ${figure(absolute)} absolute` : "";
  if (kind === "rounding_differs" || kind === "driver_rounding")
    return { type: "rounding", size, label: `rounding only${amount}` };
  if (difference.written_before === false || difference.written_after === false)
    return { type: "unwritten", size: 0, label: difference.written_after === false ? "not written" : "extra write" };
  if (difference.words === difference.nan_only_words) return { type: "small", size: 0, label: "only NaN bits" };
  // The histogram counts the finite floats. Any other word that differs has no error to measure.
  const floats = listOf(difference.ulps_histogram).reduce((sum, count) => sum + count, 0);
  const hasOthers = floats > 0 && difference.words - difference.nan_only_words > floats * Math.ceil(bits / 32);
  const areFinite = [difference.before, difference.after].every((value) => Number.isFinite(Number(value)));
  if (difference.ulps === null || !areFinite || hasOthers)
    return { type: "value", size, label: "wrong integer, NaN or infinity" };
  const type = size < LARGE_ERROR ? "small" : "large";
  return { type, size, label: `${type} error${amount}` };
}

/** Orders errors from the gravest to the slightest. Having none comes last. */
function byError(a, b) {
  const rank = (error) => (error ? Object.keys(ERRORS).indexOf(error.type) : Infinity);
  return rank(a) === rank(b) ? (b?.size ?? 0) - (a?.size ?? 0) : Math.sign(rank(a) - rank(b));
}

const errorOf = (shader) =>
  Object.values(shader.checks).filter((check) => check.difference).map(errorOfCheck).sort(byError)[0];

/** From the weakest to the strongest. */
const BASES = { unsettled: { tone: "inconclusive" }, tested: { tone: "tested" }, proved: { tone: "pass" } };

/** What the result of a shader rests on: a `type` among BASES, and `why`. A failure has none. */
function basisOf({ status, checks }, unsettled) {
  const passed = (name) => checks[name]?.status === "pass";
  const subject = report.command ? "The second version" : "The SPIR-V that came out";
  if (status === "fail") return undefined;
  if (unsettled)
    return { type: "unsettled", why: `Nothing settles the result, as the check '${unsettled}' did not pass.` };
  if (passed("structure") || checks.mlir?.same_program)
    return { type: "proved", why: `${subject} is the same program as the original.` };
  if (passed("proof") && checks.proof.settles)
    return { type: "proved", why: `${subject} is proved to compute what the original does.` };
  if (passed("run") || passed("simulation"))
    return { type: "tested", why: `${subject} agrees with the original on the launches that were tried.` };
  return undefined;
}

function marksOf({ error, basis }) {
  return [error && span(`mark error ${ERRORS[error.type].tone}`, error.label),
    basis && make("span", { className: `mark basis ${BASES[basis.type].tone}`, title: basis.why }, basis.type)];
}

/** How much of the code ran, as a bar and in words. With `unlessFull`, nothing if all of it did. */
function coverageView(check, unlessFull = false) {
  const evidence = check?.evidence ?? {};
  const { blocks_executed: ran, blocks_total: all, second_blocks_executed: secondRan,
    second_blocks_total: secondAll } = evidence;
  if (!(all > 0) || (unlessFull && ran === all && secondRan === secondAll)) return null;
  const missed = Object.values(evidence.coverage ?? {}).flatMap((file) => listOf(file.missed)).length;
  const words = `${number(ran)} of ${counted(all, "block")} ran` +
    (secondAll > 0 ? ` in the original, and ${number(secondRan)} of ${number(secondAll)} in the second version` : "") +
    (missed > 0 ? `; ${counted(missed, "line")} never ran.` : ".");
  return make("p", { className: "quiet coverage" }, bar(words, [["covered", ran], ["skipped", all - ran]]), words);
}
