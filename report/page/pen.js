// Drawing on a canvas, in the page's pixels and with the style sheet's colours.

import { ensure } from "./plain.js";

const FONT = "11px system-ui, sans-serif";
const HATCH_STEP = 8;

export class Pen {
  colours = new Map();

  // It clears the canvas.
  constructor(canvas, height) {
    canvas.style.height = `${height}px`;
    this.width = canvas.clientWidth;
    this.height = height;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    this.context = Object.assign(canvas.getContext("2d"), { font: FONT, textBaseline: "middle" });
    this.context.scale(devicePixelRatio, devicePixelRatio);
  }

  use(tone) {
    const read = () => getComputedStyle(document.body).getPropertyValue(`--${tone}`);
    const colour = ensure(this.colours, tone, read);
    return Object.assign(this.context, { fillStyle: colour, strokeStyle: colour });
  }

  fill(tone, x, y, width, height) {
    this.use(tone).fillRect(x, y, width, height);
  }

  write(tone, text, x, y) {
    this.use(tone).fillText(text, x, y);
  }

  measure(text) {
    return this.context.measureText(text).width;
  }

  line(tone, width, from, to, dashes = []) {
    const context = this.use(tone);
    context.lineWidth = width;
    context.setLineDash(dashes);
    context.beginPath();
    context.moveTo(...from);
    context.lineTo(...to);
    context.stroke();
  }

  frame(tone, x, y, width, height) {
    const context = this.use(tone);
    context.lineWidth = 1;
    context.strokeRect(x, y, width, height);
  }

  dot(tone, x, y, radius) {
    const context = this.use(tone);
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
  }

  // What `draw` draws stays inside the box.
  within(x, y, width, height, draw) {
    this.context.save();
    this.context.beginPath();
    this.context.rect(x, y, width, height);
    this.context.clip();
    draw();
    this.context.restore();
  }

  // Veils a stretch that is not known for sure.
  hatch(from, to, y, height) {
    const left = Math.max(from, 0);
    const right = Math.min(Math.max(to, from + 2), this.width);
    if (right <= left) return;
    this.within(left, y, right - left, height, () => {
      this.context.globalAlpha = 0.7;
      this.fill("lost", left, y, right - left, height);
      for (let x = left - (left % HATCH_STEP); x < right + height; x += HATCH_STEP) {
        this.line("hatch", 1, [x, y], [x - height, y + height]);
      }
    });
  }
}
