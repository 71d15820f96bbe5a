// What the pods on each node request, and what the node has, from change to change.

import { DELETED, isCanary } from "./changes.js";
import { ensure } from "./plain.js";

const NO_LOAD = { used: 0, room: null };

function withExtremes(node) {
  const most = (measure) =>
    node.points.reduce((found, point) => Math.max(found, measure(point)), 0);
  const top = most(({ used, room }) => Math.max(used, room));
  return { ...node, top, fullness: most(({ used, room }) => (room ? used / room : 0)) };
}

// Each node has a point at each change to it. A point's `room` is null while the node is not there.
// `firstSeen` is the node's own first change, if the tape has one.
export function traceLoads(changes, resource) {
  const nodes = new Map();
  const held = new Map();
  const nodeNamed = (name) => ensure(nodes, name, () => ({ name, points: [] }));
  const move = (node, change, by, room) => {
    const last = node.points.at(-1) ?? NO_LOAD;
    const used = Math.round((last.used + by) * 1e6) / 1e6;
    const point = { change, used, room: room === undefined ? last.room : room };
    if (node.points.length && used === last.used && point.room === last.room) return;
    // A list finds changes in no order, so the states between them never were.
    if (change.foundAfter && last.change?.foundAfter === change.foundAfter)
      Object.assign(last, { ...point, change: last.change });
    else node.points.push(point);
  };
  for (const change of changes) {
    const { facts, object, type } = change;
    if (facts.allocatable) {
      const node = nodeNamed(object.key);
      node.firstSeen ??= change;
      move(node, change, 0, type === DELETED ? null : (facts.allocatable[resource] ?? 0));
    } else if (facts.requests) {
      const before = held.get(object) ?? { amount: 0 };
      const after = {
        node: facts.node,
        amount: type === DELETED ? 0 : (facts.requests[resource] ?? 0),
      };
      const stays = before.node === after.node;
      if (before.node && !stays) move(nodeNamed(before.node), change, -before.amount);
      if (after.node)
        move(nodeNamed(after.node), change, after.amount - (stays ? before.amount : 0));
      held.set(object, after);
    }
  }
  return [...nodes.values()].filter((node) => !isCanary(node.name)).map(withExtremes);
}
