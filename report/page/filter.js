// Which items the words of the search box, and the other filters, let through.
//
// A word that is an object's whole name stands for that object alone, so "web-1" leaves out
// "web-10". The same goes for a label. Any other word, or one that ends in "*", may be a part.

import { NOISY_RESOURCES } from "./changes.js";
import { partConcerns } from "./losses.js";
import { firstWhere } from "./plain.js";

// The version that an item is about: its own, or else the one that its object then had.
function versionOf(item) {
  if (item.change) return item.change;
  const versions = item.object?.versions ?? [];
  return versions[Math.max(firstWhere(versions, (change) => change.place > item.place) - 1, 0)];
}

// A deletion that was found after a gap has no labels of its own.
function labelsOf(item) {
  const version = versionOf(item);
  return (version?.foundAfter && !version.labels.length ? version.previous : version)?.labels ?? [];
}

function isAbout(item, word) {
  const { key, namespace, name } = item.object ?? item;
  if ([name, key, namespace, item.node, item.change?.facts.node].includes(word)) return true;
  // Some requests, and some faults, do not say the namespace.
  if (name && (item.lacksNamespace || !key) && word.endsWith(`/${name}`)) return true;
  return !!item.members?.some((member) => member.name === word || member.object.key === word);
}

export class Filter {
  constructor(model) {
    this.model = model;
    this.names = new Set();
    for (const { name, key, namespace } of [
      ...model.objects,
      ...model.items.filter((item) => item.action),
    ]) {
      for (const word of [name, key, namespace]) this.names.add(word);
    }
    this.labels = new Set(model.changes.flatMap((change) => change.labels));
  }

  testFor(word) {
    if (word.startsWith("-")) {
      const test = this.testFor(word.slice(1));
      return (item) => word === "-" || !test(item);
    }
    if (word && this.names.has(word)) return (item) => isAbout(item, word);
    if (this.labels.has(word)) return (item) => labelsOf(item).includes(word);
    const part = word.replace(/\*$/, "").toLowerCase();
    const has = (text) => !!text?.toLowerCase().includes(part);
    return (item) =>
      [item.text, item.remark, item.who, item.key].some(has) || labelsOf(item).some(has);
  }

  set({ words, resource, lane, showsRoutine }) {
    const tests = words
      .split(/\s+/)
      .filter(Boolean)
      .map((word) => this.testFor(word));
    Object.assign(this, { tests, resource, lane, showsRoutine });
  }

  hasResource(item) {
    const { resource } = this;
    if (!resource || item.resource === resource) return true;
    if (item.loss) return item.loss.parts.some((part) => partConcerns(part, resource));
    return item.lane === this.model.harnessLane;
  }

  // By its words and its resource.
  matches(item) {
    return this.hasResource(item) && this.tests.every((test) => test(item));
  }

  // Whoever chooses the resource "events" wants to see them.
  isHiddenAsRoutine(item) {
    const isAskedFor = item.resource === this.resource && NOISY_RESOURCES.has(this.resource);
    return !!item.isRoutine && !this.showsRoutine && !isAskedFor;
  }

  // Gives the items that pass, and how many more would if they were not routine.
  apply() {
    const isInLane = (item) => !this.lane || item.lane === this.lane;
    const matching = this.model.items.filter((item) => isInLane(item) && this.matches(item));
    const items = matching.filter((item) => !this.isHiddenAsRoutine(item));
    return { items, routine: matching.length - items.length };
  }
}
