// The address says which view is shown: `#N` for a shader, and nothing for the list.

let openShader;

function route() {
  const last = openShader, name = location.hash.slice(1);
  openShader = /^\d+$/.test(name) && Number(name) < shaders.length ? Number(name) : undefined;
  byId("overview").hidden = openShader !== undefined;
  byId("detail").hidden = openShader === undefined;
  if (openShader !== undefined) return showDetail(openShader);
  const place = matches.findIndex((shader) => shader.index === last);
  if (place < 0) return;
  showList(Math.floor(place / PAGE_SIZE));
  byId(`shader-${last}`).focus();
}

function onKey(event) {
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  if (event.key === "Escape" && openShader !== undefined) location.hash = "";
  if (event.target.matches("input[type=search], select")) return;
  if (event.key === "/" && openShader === undefined) {
    event.preventDefault();
    byId("path").focus();
  } else if (event.key === "n" || event.key === "p") {
    const next = openShader === undefined ? matches[0] : neighbour(openShader, event.key === "n" ? 1 : -1);
    if (next) location.hash = next.index;
  }
}

showOverview();
route();
addEventListener("hashchange", route);
document.addEventListener("keydown", onKey);
