// The times that are written along the axis.

const TICK_SPACING = 95;
const STEPS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30].concat(
  [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * 60),
);

function ticksByTime(axis, clock) {
  const least = (axis.span * TICK_SPACING) / axis.width;
  const step = STEPS.find((each) => each >= least) ?? Math.ceil(least / 86400) * 86400;
  const digits = Math.max(Math.ceil(-Math.log10(step)), 0);
  const round = clock.roundTime();
  const ticks = [];
  for (let n = Math.ceil((axis.from - round) / step); round + n * step <= axis.to; n++) {
    ticks.push({ x: axis.xAt(round + n * step), text: clock.format(round + n * step, digits) });
  }
  return ticks;
}

// Each is the time of an item, since nothing between two items has one.
function ticksByOrder(axis, clock) {
  const ticks = [];
  const step = Math.ceil((axis.span * TICK_SPACING) / axis.width);
  const end = Math.min(axis.to, axis.items.length);
  for (let rank = Math.max(Math.ceil(axis.from), 0); rank < end; rank += step) {
    const text = clock.format(axis.items[rank].time);
    if (text !== ticks.at(-1)?.text) ticks.push({ x: axis.xAt(rank), text });
  }
  return ticks;
}

export const ticksOf = (axis, clock) => (axis.isByTime ? ticksByTime : ticksByOrder)(axis, clock);
