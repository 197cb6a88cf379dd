// Shows the view that the address names, and handles the keys.

let openShader;

function route() {
  const last = openShader, address = readAddress();
  openShader = address.shader;
  byId("overview").hidden = openShader !== undefined;
  byId("detail").hidden = openShader === undefined;
  applyFilters(address);
  if (openShader !== undefined) return showDetail(openShader);
  const at = last ?? Number(address.at), place = matches.findIndex((shader) => shader.index === at);
  const page = place < 0 ? Number(address.page) : Math.floor(place / PAGE_SIZE) + 1;
  if (place >= 0) history.replaceState(null, "", addressWith({ page: page > 1 ? page : "", at }));
  showList(page);
  for (const link of document.querySelectorAll(".cause a")) link.href = addressOfShader(link.dataset.index);
  if (place >= 0) byId(`shader-${at}`).focus();
}

function onKey(event) {
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  if (event.key === "Escape" && openShader !== undefined) go(addressWith({ shader: undefined }));
  if (event.target.matches("input[type=search], select")) return;
  if (event.key === "/" && openShader === undefined) {
    event.preventDefault();
    byId("path").focus();
  } else if (event.key === "n" || event.key === "p") {
    const next = openShader === undefined ? matches[0] : neighbour(openShader, event.key === "n" ? 1 : -1);
    if (next) go(addressOfShader(next.index));
  }
}

showOverview();
route();
addEventListener("hashchange", route);
document.addEventListener("keydown", onKey);
