// What really happened: each object, and each change to it.

import { shorten } from "./plain.js";

export const NOISY_RESOURCES = new Set(["events", "leases"]);
// Every cluster starts with those.
const isBootstrap = ({ resource, key }) =>
  resource === "namespaces" || resource === "priorityclasses" || key === "default/kubernetes";

export const STARTING = { sign: "=", verb: "is there at the start", tone: "faint" };
export const FIRST_LISTED = { sign: "=", verb: "is there in kubetape's first list", tone: "faint" };
export const ADDED = { sign: "+", verb: "is created", tone: "added" };
export const MODIFIED = { sign: "~", verb: "is changed", tone: "changed" };
export const DELETED = { sign: "−", verb: "is deleted", tone: "deleted" };
const CHANGE_TYPES = [STARTING, ADDED, MODIFIED, DELETED];

export const isCanary = (name) => name.startsWith("kubetape-canary");

export const shortName = (name) => shorten(name, 24);

export const wasAlreadyThere = (change) => change.type === STARTING || change.type === FIRST_LISTED;

function readObject([group, resource, kind, key]) {
  const [name, namespace = ""] = key.split("/").reverse();
  const word = kind.toLowerCase();
  return {
    collection: group ? `${resource}.${group}` : resource,
    resource,
    key,
    name,
    namespace,
    title: `${word} ${key}`,
    brief: `${word} ${shortName(name)}`,
    isRoutine: NOISY_RESOURCES.has(resource) || isCanary(name),
    versions: [],
    requests: [],
  };
}

function verbOf({ type, facts, previous }) {
  const { node, terminating } = facts;
  if (type !== MODIFIED) return node ? `${type.verb}, on ${node}` : type.verb;
  if (node && previous && !previous.facts.node) return `is bound to ${node}`;
  return terminating && !previous?.facts.terminating ? "is marked for deletion" : type.verb;
}

// Sets what follows from its type.
export function setType(change, type) {
  const { object } = change;
  change.type = type;
  change.tone = type.tone;
  change.text = `${object.title} ${verbOf(change)}`;
  change.label = `${type.sign} ${object.brief}`;
  change.isRoutine = object.isRoutine || (wasAlreadyThere(change) && isBootstrap(object));
}

// A run's notes name a version by its revision. A starting object's is its resourceVersion, unless
// that is a real cluster's. Gives the function that tells it, or 0 if the tape does not.
function startingRevisions({ notes, changes }) {
  const mirrored = new Map();
  for (const [, , note] of notes) {
    if (note.note === "mirrored") mirrored.set(note.resource, new Map(note.revisions));
  }
  // The first release did not note those, but a cluster's are higher than the run's next one.
  const next = changes.findIndex(([, , type]) => CHANGE_TYPES[type] !== STARTING);
  const revisionOf = ([, , , , , , revision]) => revision;
  const areForeign =
    mirrored.size > 0 || (next > 0 && revisionOf(changes[next - 1]) >= revisionOf(changes[next]));
  return (object, version) =>
    areForeign ? (mirrored.get(object.collection)?.get(object.key) ?? 0) : version;
}

// Adds the changes to the model, with its `objects`, `changes` and `versions`.
export function readChanges(model) {
  const { index, isRun } = model;
  model.objects = index.names.map(readObject);
  model.versions = new Map();
  const labels = index.labels.map((each) => Object.entries(each).map((pair) => pair.join("=")));
  const startingRevision = startingRevisions(index);
  model.changes = index.changes.map((row, number) => {
    const [microseconds, arrival, type, name, facts, labelled, version, stream] = row;
    const object = model.objects[name];
    const revision =
      isRun && CHANGE_TYPES[type] === STARTING ? startingRevision(object, version) : version;
    const change = {
      id: `change-${isRun ? revision : number}`,
      lane: model.truthLane,
      time: model.timeOf(microseconds),
      // In a recording, the cluster's order may not be that of arrival.
      order: isRun ? arrival : number,
      resource: object.resource,
      name: object.name,
      facts: index.facts[facts],
      labels: labels[labelled],
      previous: object.versions.at(-1),
      remark: "",
      object,
      number,
      arrival,
      revision,
      stream,
    };
    change.change = change;
    setType(change, CHANGE_TYPES[type]);
    if (change.previous) change.previous.next = change;
    object.versions.push(change);
    if (isRun && revision > 0) model.versions.set(revision, change);
    return model.add(change);
  });
}
