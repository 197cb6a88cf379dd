// The address holds all that the page shows, so that a reload, Back and a link lead to the same
// view: `#N?QUERY`. N is the open shader, if any. The query has the filters, the order, the `page`
// of the list, and as `at` the shader from which the reader has come back.

/** The names of the controls above the list, which are also their ids. */
const CONTROLS = ["path", "verdict", "check", "cause", "error", "basis", "sort"];

function readAddress() {
  const [, shader, query] = /^#?([^?]*)\??(.*)$/s.exec(location.hash);
  const isShader = /^\d+$/.test(shader) && Number(shader) < report.shaders.length;
  return { ...Object.fromEntries(new URLSearchParams(query)), shader: isShader ? Number(shader) : undefined };
}

/** The present address with some of its parts changed. Those that are empty are left out. */
function addressWith(changes) {
  const { shader, ...rest } = { ...readAddress(), ...changes };
  const query = String(new URLSearchParams(Object.entries(rest).filter(([, value]) => value || value === 0)));
  return `#${shader ?? ""}${query && "?"}${query}`;
}

const addressOfShader = (index) => addressWith({ shader: index, page: "", at: "" });

/** With `replaces`, the history gets no new entry. */
function go(address, replaces = false) {
  history[replaces ? "replaceState" : "pushState"](null, "", address);
  route();
}
