// The items as rows of text. Only the rows in sight exist.

import { byId, element, setChildren } from "./dom.js";

// Browsers cap an element's height, so a very long list scrolls faster than its rows are high.
const TALLEST = 8e6;
// So much of a phrase's end stays in a row that is too narrow for it, as names differ there.
const PHRASE_END = 10;
// A longer phrase may be cut short, and on a phone may need a line of its own.
const SHORT_PHRASE = 30;

function phraseOf(text) {
  const parts = [text.slice(0, -PHRASE_END), text.slice(-PHRASE_END)];
  const className = text.length > SHORT_PHRASE ? "phrase long" : "phrase";
  return element(
    "span",
    className,
    parts.map((part) => element("span", "", part)),
  );
}

// The first phrase ends with the object's name.
function textOf({ text, name, tone }) {
  const nameAt = name ? text.indexOf(name, text.indexOf(" ")) : -1;
  const cut = nameAt < 0 ? text.length : nameAt + name.length;
  return element("span", `text ${tone}`, [text.slice(0, cut), text.slice(cut)].map(phraseOf));
}

export class ItemList {
  box = byId("list");

  constructor(view) {
    this.view = view;
    const isLong = (item) => !item.isRoutine && item.text.length > 2 * SHORT_PHRASE;
    this.box.classList.toggle("tall", view.model.items.some(isLong));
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
