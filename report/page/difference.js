// The fields in which two versions of an object differ.

import { printTree, treeAt } from "./json.js";
import { distinct } from "./plain.js";

// The elements by their names; or null unless each has one of its own.
function byName(list) {
  const names = list.map((member) => treeAt(member, "name") ?? treeAt(member, "type"));
  if (names.some((name) => typeof name !== "string")) return null;
  const named = new Map(names.map((name, index) => [name.replace(/^"|"$/g, ""), list[index]]));
  return named.size === list.length ? named : null;
}

function* compareMembers(before, after, pathOf) {
  for (const key of distinct([...after.keys(), ...before.keys()])) {
    yield* compareTrees(before.get(key), after.get(key), pathOf(key));
  }
}

// Elements go by their names if they can, so that putting one in does not change all the others.
function* compareLists(before, after, path) {
  const pathOf = (key) => `${path}[${key}]`;
  const [old, now] = [before, after].map(byName);
  if (!old || !now) {
    yield* compareMembers(new Map(before.entries()), new Map(after.entries()), pathOf);
    return;
  }
  const orderOf = (named) => [...named.keys()].join(", ");
  const shared = (named, other) => new Map([...named].filter(([name]) => other.has(name)));
  if (orderOf(shared(old, now)) !== orderOf(shared(now, old))) {
    yield { path: `the order of ${path}`, before: orderOf(old), after: orderOf(now) };
  }
  yield* compareMembers(old, now, pathOf);
}

const isFilled = (tree) => typeof tree === "object" && (tree.size ?? tree.length) > 0;

// Yields {path, before, after}. Either tree, and so either value, may be undefined.
export function* compareTrees(before, after, path = "") {
  const both = [before, after].filter((tree) => tree !== undefined);
  if (both.some(isFilled) && both.every((tree) => tree instanceof Map)) {
    const pathOf = (key) => (path ? `${path}.${key}` : key);
    yield* compareMembers(before ?? new Map(), after ?? new Map(), pathOf);
  } else if (both.some(isFilled) && both.every(Array.isArray)) {
    yield* compareLists(before ?? [], after ?? [], path);
  } else {
    const [old, now] = [before, after].map((tree) => tree && printTree(tree));
    if (old !== now) yield { path, before: old, after: now };
  }
}
