// Where things are drawn. The timeline and the chart share one axis.

import { clamp, firstWhere } from "./plain.js";

export const MARGIN = 14;
// Room for the lanes' names, unless the canvas is narrower than NARROW.
const GUTTER = 160;
const NARROW = 600;

// A position is a rank among the items that pass the filters, or else a time.
export class Axis {
  items = [];
  isByTime = false;
  from = 0;
  to = 1;

  constructor(model) {
    this.model = model;
  }

  setItems(items) {
    this.items = items;
    for (const [rank, item] of items.entries()) item.rank = rank;
  }

  setWidth(pixels) {
    this.isNarrow = pixels < NARROW;
    this.left = this.isNarrow ? MARGIN : GUTTER;
    this.width = Math.max(pixels - this.left - MARGIN, 50);
    this.right = this.left + this.width + MARGIN;
  }

  get span() {
    return this.to - this.from;
  }

  has(item) {
    return this.items[item.rank] === item;
  }

  // That of the next item, if this one is filtered out.
  rankOf(item) {
    return firstWhere(this.items, (other) => other.place >= item.place);
  }

  positionOf(item) {
    if (this.isByTime) return item.time;
    return this.has(item) ? item.rank : this.rankOf(item) - 0.5;
  }

  // The positions between which a stretch of time lies.
  positionsOf({ from, until }) {
    if (this.isByTime) return [from, until];
    const tests = [(item) => item.time >= from, (item) => item.time > until];
    return tests.map((test) => firstWhere(this.items, test) - 0.5);
  }

  xAt(position) {
    return this.left + ((position - this.from) / this.span) * this.width;
  }

  xOf(item) {
    return this.xAt(this.positionOf(item));
  }

  positionAt(x) {
    return this.from + ((x - this.left) / this.width) * this.span;
  }

  rankAt(position) {
    return firstWhere(this.items, (item) => this.positionOf(item) >= position);
  }

  // By time it is the whole tape, whatever is filtered out.
  bounds() {
    const [first, last] = this.isByTime
      ? [this.model.first, this.model.last]
      : [0, this.items.length - 1];
    const length = Math.max(last - first, this.isByTime ? 0.01 : 8);
    const slack = Math.max(length * 0.02, this.isByTime ? 0 : 0.5);
    return [first - slack, first + length + slack];
  }

  show(from, span) {
    const [first, last] = this.bounds();
    const shown = clamp(span, this.isByTime ? 0.001 : 6, last - first);
    this.from = clamp(from, first, last - shown);
    this.to = this.from + shown;
  }

  showAll() {
    this.show(-Infinity, Infinity);
  }

  // As many items as have room for their labels, most of them before this one.
  showAround(item) {
    const count = Math.max(this.width / 40, 8);
    const rank = this.rankOf(item);
    const itemAt = (share) =>
      this.items[clamp(rank + Math.round(count * share), 0, this.items.length - 1)];
    const seconds = this.items.length ? itemAt(0.25).time - itemAt(-0.75).time : 0;
    const span = this.isByTime ? seconds * 1.2 || Infinity : count;
    this.show(this.positionOf(item) - span * 0.75 || 0, span);
  }

  isInSight(item) {
    const position = this.positionOf(item);
    return this.from <= position && position <= this.to;
  }

  reveal(item) {
    if (!this.isInSight(item)) this.show(this.positionOf(item) - this.span / 2, this.span);
  }

  zoom(factor, position = this.from + this.span / 2) {
    this.show(position - (position - this.from) * factor, this.span * factor);
  }
}
