// The pictures of a run, and the graphs of control flow.

/** The texts of a PNG file's `iTXt` chunks, as a list for each keyword. Pictures.h names the keywords. */
function textsOfPng(base64) {
  const texts = new Map();
  let bytes;
  try {
    bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  } catch {
    return texts;
  }
  const decode = (from, to) => new TextDecoder().decode(bytes.subarray(from, to));
  // After the signature, each chunk has its length, its type, its data and a checksum.
  for (let at = 8, length; at + 12 <= bytes.length; at += length + 12) {
    length = new DataView(bytes.buffer).getUint32(at);
    if (decode(at + 4, at + 8) !== "iTXt") continue;
    const fields = decode(at + 8, at + 8 + length).split("\0");
    texts.set(fields[0], [...texts.get(fields[0]) ?? [], fields.at(-1)]);
  }
  return texts;
}

const keyEntry = (swatch, meaning) => make("li", {}, swatch, meaning);

function colorKey(entries) {
  return entries.length > 0 && make("ul", { className: "key" }, entries.map((entry) => {
    const swatch = span("swatch");
    swatch.style.backgroundColor = entry.slice(0, "#rrggbb".length);
    return keyEntry(swatch, entry.slice("#rrggbb ".length));
  }));
}

/** Frames that scroll together, and a control that sets `widthOf(factor)` on their images. */
function zoomed(images, levels, widthOf) {
  const frames = images.map((image) =>
    make("div", { className: "frame", tabIndex: 0, role: "group", ariaLabel: image.alt }, image));
  const choice = make("select", { className: "zoom" }, levels.map(([words, factor]) => new Option(words, factor)));
  const apply = () => {
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = frames[0];
    for (const image of images) image.style.width = widthOf(Number(choice.value), image);
    // The middle of the view stays where it is.
    frames[0].scrollTo((scrollLeft + clientWidth / 2) * frames[0].scrollWidth / scrollWidth - clientWidth / 2,
      scrollTop && (scrollTop + clientHeight / 2) * frames[0].scrollHeight / scrollHeight - clientHeight / 2);
  };
  choice.oninput = apply;
  for (const frame of frames)
    frame.onscroll = () => {
      for (const other of frames) if (other !== frame) other.scrollTo(frame.scrollLeft, frame.scrollTop);
    };
  return { frames, control: make("label", {}, "Zoom ", choice) };
}

/** The pictures of one resource. */
function resourceView(pictures) {
  const { resource, source } = pictures[0];
  const isSame = pictures.some((picture) => picture.differing === 0);
  const shown = pictures.filter((picture) => picture.differing !== 0);
  const images = shown.map(({ stage, shows }) => make("img", { className: "pixels",
    src: `data:image/png;base64,${stage.content}`, alt: [resource, shows].filter(Boolean).join(", ") }));
  const levels = [1, 2, 4, 8, 16].map((factor) => [factor > 1 ? `${factor}×` : "fit", factor]);
  const { frames, control } = zoomed(images, levels, (factor) => `${100 * factor}%`);
  const position = span("quiet position");
  for (const image of images)
    image.onpointermove = ({ offsetX, offsetY }) => {
      const [x, y] = [offsetX, offsetY].map((offset) => Math.floor(offset * image.naturalWidth / image.width));
      position.textContent = `pixel (${x}, ${y})`;
    };
  return make("div", { className: "resource" },
    make("div", { className: "controls" },
      resource && make("h4", {}, resource, " ", span("quiet", `in ${source}`)), control, position),
    isSame && make("p", { className: "same" }, "No pixel differs on the launch that is shown."),
    make("div", { className: "pictures" }, shown.map(({ shows, key }, index) =>
      make("figure", {}, make("figcaption", {}, shows), frames[index], colorKey(key)))));
}

function picturesSection(stages) {
  const resources = new Map();
  for (const stage of stages) {
    // Pictures in the reports of earlier releases do not describe themselves.
    const texts = textsOfPng(stage.content), first = (keyword) => texts.get(keyword)?.[0];
    const picture = { stage, resource: first("Title"), source: first("Source"), key: texts.get("Key") ?? [],
      shows: first("Description") ?? stage.title, differing: Number(first("Differing")) };
    const group = JSON.stringify([picture.source, picture.resource]);
    resources.set(group, [...resources.get(group) ?? [], picture]);
  }
  return stages.length > 0 && section("Pictures", [...resources.values()].map(resourceView));
}

/** Where the first block lies in a graph, as a share of its width. Parsing runs and loads nothing. */
function entryOf(svg) {
  const graph = new DOMParser().parseFromString(svg, "image/svg+xml");
  return graph.querySelector(".node text")?.getAttribute("x") / graph.documentElement.viewBox?.baseVal.width || 0;
}

/** A graph keeps the size of its text on any screen, and scrolls within its frame. */
function graphView(stage, hasCoverage) {
  const image = make("img",
    { src: `data:image/svg+xml,${encodeURIComponent(stage.content)}`, alt: stage.title, className: "graph" });
  const { frames: [frame], control } = zoomed([image], [["100%", 1], ["150%", 1.5], ["70%", 0.7], ["fit", 0]],
    (factor) => (factor ? `${factor * image.naturalWidth}px` : `min(100%, ${image.naturalWidth}px)`));
  const key = [["block", "A block, with the numbers and the text of its source lines"],
    hasCoverage && ["block never", "A block that never ran on a clean launch"],
    ["construct", "A function, loop, selection or switch"],
    ["edge", "A branch; break, continue, back edge and fallthrough are named"],
    ["edge declared", "To the merge block or continue target that a header declares"]];
  const ontoggle = () => frame.scrollTo(entryOf(stage.content) * frame.scrollWidth - frame.clientWidth / 2, 0);
  return make("details", { className: "flow", ontoggle },
    make("summary", {}, stage.title),
    make("ul", { className: "key" },
      key.filter(Boolean).map(([look, meaning]) => keyEntry(span(`swatch ${look}`), meaning))),
    make("div", { className: "controls" }, control), frame);
}
