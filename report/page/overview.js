// The strip that shows the whole tape, and which part of it the timeline has.

import { MARGIN } from "./axis.js";
import { byId } from "./dom.js";
import { Pen } from "./pen.js";

const STRIP_HEIGHT = 22;

export class Overview {
  canvas = byId("overview");

  constructor(view) {
    this.view = view;
    this.canvas.onpointerdown = (event) => this.jump(event);
    this.canvas.onpointermove = (event) => this.jump(event);
  }

  jump(event) {
    if (!event.buttons) return;
    const { axis } = this.view;
    const [first, last] = axis.bounds();
    const position = first + ((event.offsetX - axis.left) / axis.width) * (last - first);
    axis.show(position - axis.span / 2, axis.span);
    this.view.followAxis();
  }

  // A tone for each pixel that has items. It is kept while the timeline only moves.
  ticks(xAt) {
    const { axis } = this.view;
    const key = [axis.items, axis.width, axis.isByTime];
    if (this.key?.every((part, index) => part === key[index])) return this.tones;
    this.key = key;
    this.tones = new Map();
    for (const item of axis.items) {
      const pixel = Math.round(xAt(axis.positionOf(item)));
      if (item.tone === "fault") this.tones.set(pixel, "fault");
      else if (!this.tones.has(pixel)) this.tones.set(pixel, "faint");
    }
    return this.tones;
  }

  draw() {
    const { axis, model } = this.view;
    const pen = new Pen(this.canvas, STRIP_HEIGHT);
    const [first, last] = axis.bounds();
    const xAt = (position) => axis.left + ((position - first) / (last - first)) * axis.width;
    if (!axis.isNarrow) pen.write("faint", "the whole tape", MARGIN, 11);
    const inSight = [xAt(axis.from), 1, Math.max(xAt(axis.to) - xAt(axis.from), 3), 20];
    pen.fill("fill", ...inSight);
    for (const loss of model.losses) pen.hatch(...axis.positionsOf(loss).map(xAt), 5, 12);
    for (const [pixel, tone] of this.ticks(xAt))
      pen.fill(tone, pixel, 7, tone === "fault" ? 2 : 1, 8);
    pen.frame("changed", ...inSight);
    for (const { item } of model.failures)
      pen.fill("deleted", xAt(axis.positionOf(item)) - 1, 1, 3, 20);
  }
}
