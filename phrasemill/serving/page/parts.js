// What the views are built from. Strings only ever become text nodes, so no corpus can add markup.

export function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** `selector` is a tag and any classes, as in "p.note". A plain object before the children has attributes. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  if (classes.length) attributes.class = classes.join(" ");
  return filled(document.createElement(tag), attributes, children);
}

export const whole = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const address = (view, fields) => `#${view}?${new URLSearchParams(fields)}`;
export const phraseLink = (text) => h("a", { href: address("neighbours", { text }) }, text);
export const madeBy = ({ model, release }) => (release ? `${model}, release ${release}` : model);

export function bar(share) {
  const fill = h("span");
  fill.style.width = `${100 * Math.min(Math.max(share, 0), 1)}%`;
  return h("span.bar", { "aria-hidden": "true" }, fill);
}

export const card = (title, note, ...children) =>
  h("div.card", h("h2", title), note && h("p.note", note), children);

export const empty = (title, ...children) => ({
  status: title,
  isQuiet: true,
  content: h("div.empty", h("h2", title), children),
});

export const chips = (links) => h("ul.chips", links.map((link) => h("li", link)));

/** A heading that starts with # is that of a column of figures. */
export function table(headings, rows) {
  const kind = (column) => (headings[column].startsWith("#") ? ".figure" : "");
  const head = headings.map((text, column) => h(`th${kind(column)}`, { scope: "col" }, text.replace("#", "")));
  const body = rows.map((row) => h("tr", row.map((cell, column) => h(`td${kind(column)}`, cell))));
  return h("table", h("thead", h("tr", head)), h("tbody", body));
}
