// The items as rows of text. Only the rows in sight exist.

import { byId, element, setChildren } from "./dom.js";

// Browsers cap an element's height, so a very long list scrolls faster than its rows are high.
const TALLEST = 8e6;
// So much of the end of a name stays in a row that is too narrow for it.
const NAME_END = 8;

// Where a text is split into parts. The first and the third may be cut short, and each of those
// stops before the end of a name: the object's, and then a long node's.
function cutsOf(text, name, node) {
  const nameAt = name ? text.indexOf(name) : -1;
  if (nameAt < 0) return [0];
  const cuts = [0, nameAt + Math.max(name.length - NAME_END, 0)];
  const nodeAt = node?.length > 2 * NAME_END ? text.indexOf(node, nameAt + name.length) : -1;
  return nodeAt < 0 ? cuts : [...cuts, nodeAt, nodeAt + node.length - NAME_END];
}

function textOf({ text, name, node, change, tone }) {
  const cuts = cutsOf(text, name, node ?? change?.facts.node);
  const parts = cuts.map((cut, index) => element("span", "", text.slice(cut, cuts[index + 1])));
  return element("span", `text ${tone}`, parts);
}

export class ItemList {
  box = byId("list");

  constructor(view) {
    this.view = view;
    this.box.onscroll = () => this.draw();
    byId("rows").onclick = (event) => {
      const item = event.target.closest(".row")?.item;
      if (item) view.select(item);
    };
  }

  // The rows' height, and how many pixels of them pass for each that is scrolled.
  measure() {
    const { clientHeight } = this.box;
    const height = Number.parseInt(getComputedStyle(this.box).getPropertyValue("--row"), 10);
    const whole = this.view.axis.items.length * height;
    byId("extent").style.height = `${Math.min(whole, TALLEST)}px`;
    return {
      height,
      scale: whole > TALLEST ? (whole - clientHeight) / (TALLEST - clientHeight) : 1,
    };
  }

  // Puts that row so far down the box: 0 for the top, 1 for the bottom.
  scrollTo(rank, share) {
    const { height, scale } = this.measure();
    this.box.scrollTop = (rank * height - (this.box.clientHeight - height) * share) / scale;
  }

  reveal(rank) {
    const { height, scale } = this.measure();
    const offset = rank * height - this.box.scrollTop * scale;
    if (offset < 0 || offset > this.box.clientHeight - height) this.scrollTo(rank, 0.6);
  }

  rowOf(item) {
    const { model, selected } = this.view;
    const hasFailed = model.failures.some((failure) => failure.item === item);
    const row = element(
      "div",
      hasFailed ? "row culprit" : "row",
      element("span", "time", model.clock.format(item.time)),
      element("span", "who", item.who ?? "truth"),
      textOf(item),
      element("span", item.isLate || item.foundAfter ? "remark late" : "remark", item.remark),
    );
    const title = `${item.text} ${item.remark}`;
    const id = `row-${item.place}`;
    return Object.assign(row, { item, id, title, role: "option", ariaSelected: item === selected });
  }

  draw() {
    const { axis, selected } = this.view;
    const { height, scale } = this.measure();
    const top = scale * this.box.scrollTop;
    const first = Math.floor(top / height);
    const items = axis.items.slice(first, first + Math.ceil(this.box.clientHeight / height) + 1);
    byId("rows").style.top = `${this.box.scrollTop - (top % height)}px`;
    setChildren(
      byId("rows"),
      items.map((item) => this.rowOf(item)),
    );
    byId("nothing").hidden = items.length > 0;
    this.box.setAttribute(
      "aria-activedescendant",
      items.includes(selected) ? `row-${selected.place}` : "",
    );
  }
}
