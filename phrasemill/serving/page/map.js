// The neighbours in a plane. The list beside it has the same links, for the keyboard and screen readers.

import { filled, h } from "./parts.js";

const MARGIN = { x: 44, y: 24 };
const LINE = 15;
const LONGEST_LABEL = 26;

const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function drawMap(text, neighbours, rows) {
  const picture = svg("svg", { role: "img", "aria-label": `A map of the neighbours of ${text}` });
  const frame = h("div.map", picture);
  const points = [{ text, position: [0, 0] }, ...neighbours];
  let marks = [];
  // Drawn in pixels, so that labels keep their size on any screen.
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (!frame.isConnected) observer.disconnect();
    else if (contentRect.width) marks = draw(picture, points, rows, contentRect);
  });
  observer.observe(frame);
  rows.forEach((row, number) => linkHighlight(row, () => [row, marks[number + 1]]));
  return frame;
}

function linkHighlight(source, targets) {
  for (const [type, isOn] of [["pointerenter", true], ["pointerleave", false], ["focusin", true], ["focusout", false]]) {
    source.addEventListener(type, () => targets().forEach((target) => target?.classList.toggle("lit", isOn)));
  }
}

function draw(picture, points, rows, size) {
  const spots = fitted(points.map((point) => point.position), size);
  const marks = points.map(({ text }, number) => {
    const [[x, y], letters] = [spots[number], [...text]];
    const label = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : text;
    const mark = svg(
      "g",
      { class: number ? "neighbour" : "query" },
      svg("line", { x1: spots[0][0], y1: spots[0][1], x2: x, y2: y }),
      svg("circle", { cx: x, cy: y, r: number ? 5.5 - (2.5 * number) / points.length : 7 }),
      svg("text", {}, label),
    );
    if (number) {
      linkHighlight(mark, () => [mark, rows[number - 1]]);
      mark.addEventListener("click", () => rows[number - 1].firstChild.click());
    }
    return mark;
  });
  const spokes = svg("path", { d: spots.map((spot) => `M${spots[0]}L${spot}`).join("") });
  picture.replaceChildren(spokes, ...marks.toReversed());
  placeLabels(marks.map((mark) => mark.lastChild), spots, size);
  return marks;
}

/** One scale for both axes, so that distances keep their meaning. The longer axis goes the longer way. */
function fitted(positions, { width, height }) {
  const turned = width < height ? positions.map(([x, y]) => [y, x]) : positions;
  const [xs, ys] = [0, 1].map((axis) => turned.map((position) => position[axis]));
  const span = (values) => Math.max(...values) - Math.min(...values) || 1e-6;
  const middle = (values) => (Math.max(...values) + Math.min(...values)) / 2;
  const scale = Math.min((width - 2 * MARGIN.x) / span(xs), (height - 2 * MARGIN.y) / span(ys));
  return turned.map(([x, y]) => [width / 2 + scale * (x - middle(xs)), height / 2 + scale * (y - middle(ys))]);
}

/** The nearest choose first. A label with no free place shows only while its point is lit. */
function placeLabels(labels, spots, size) {
  const taken = spots.map(([x, y]) => ({ left: x - 5, top: y - 5, width: 10, height: 10 }));
  const overlap = (a, b) =>
    a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height && b.top < a.top + a.height;
  const widths = labels.map((label) => label.getComputedTextLength());
  labels.forEach((label, number) => {
    const [[x, y], width] = [spots[number], widths[number]];
    const [right, left, centre] = [x + 10, x - 10 - width, x - width / 2];
    const [level, above, below] = [y - LINE / 2, y - 8 - LINE, y + 8];
    const sides = x < spots[0][0] ? [left, right] : [right, left];
    const places = [
      ...sides.map((side) => [side, level]),
      ...[centre, x - 6, x + 6 - width].flatMap((side) => [[side, above], [side, below]]),
      ...sides.flatMap((side) => [[side, y - LINE], [side, y]]),
    ].map(([left, top]) => ({ left: Math.max(0, Math.min(left, size.width - width)), top, width, height: LINE }));
    const free = places.find((place) => !taken.some((other) => overlap(place, other)));
    const place = free ?? places[2];
    if (free || !number) taken.push(place);
    else label.classList.add("crowded");
    filled(label, { x: place.left, y: place.top + LINE - 3 }, []);
  });
}
