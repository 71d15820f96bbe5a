// Making elements. What comes from the tape only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

// Children may be nested in arrays, and one that is false or missing is left out.
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...present(children));
  return node;
}

export function setChildren(node, ...children) {
  node.replaceChildren(...present(children));
}

export const paragraph = (className, ...children) => element("p", className, ...children);

// controls.js follows it.
export function linkTo(item, text = item.text) {
  return Object.assign(element("a", "", text), { href: `#${item.id}` });
}

export const tableRow = (...cells) =>
  element(
    "tr",
    "",
    cells.map((cell) => element("td", "", cell)),
  );

export function table(className, headings, rows) {
  const head =
    headings.length > 0 &&
    element(
      "tr",
      "",
      headings.map((text) => element("th", "", text)),
    );
  return element("table", className, head, rows);
}

const unfolded = new Map();

// One that is made again under the same key stays open, or closed if the user has closed it.
export function foldable(key, startsOpen, summary, ...children) {
  const node = element("details", "", element("summary", "", summary), children);
  if (startsOpen && !unfolded.has(key)) unfolded.set(key, true);
  node.open = unfolded.get(key) ?? false;
  node.firstChild.onclick = () => unfolded.set(key, !node.open);
  return node;
}
