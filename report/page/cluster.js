// The objects as they stood at the view's moment.

import { DELETED } from "./changes.js";
import { element, foldable, linkTo, paragraph, table, tableRow } from "./dom.js";
import { partConcerns, partCovers } from "./losses.js";
import { ensure, firstWhere, formatCount } from "./plain.js";

const OBJECTS_SHOWN = 200;
// With more objects than this, each resource starts folded.
const FEW_OBJECTS = 30;

function stateOf({ facts }) {
  const place = facts.requests && (facts.node ? `on ${facts.node}` : "not bound");
  return [facts.phase, place, facts.terminating && "marked for deletion"]
    .filter(Boolean)
    .join(", ");
}

function versionsByResource({ model, filter, moment }) {
  const found = new Map();
  for (const { versions, resource, isRoutine } of model.objects) {
    const version = versions[firstWhere(versions, (change) => change.place > moment.place) - 1];
    if (!version || version.type === DELETED || !filter.matches(version)) continue;
    if (!filter.isHiddenAsRoutine({ resource, isRoutine }))
      ensure(found, resource, () => []).push(version);
  }
  return [...found].sort(([a], [b]) => a.localeCompare(b));
}

function describeResource({ model, moment }, resource, versions, startsOpen) {
  const isLost = (part) => partConcerns(part, resource) && partCovers(part, moment.time, model);
  const loss = model.losses.find(({ parts }) => parts.some(isLost));
  versions.sort((a, b) => (a.object.key < b.object.key ? -1 : 1));
  const rows = versions
    .slice(0, OBJECTS_SHOWN)
    .map((version) => tableRow(linkTo(version, version.object.key), stateOf(version)));
  const rest = versions.length - rows.length;
  return foldable(
    `cluster ${resource}`,
    startsOpen,
    [
      `${resource}: ${formatCount(versions.length)}`,
      loss && element("span", "late", `, as last seen before a ${loss.kind}`),
    ],
    table("", [], rows),
    rest > 0 && paragraph("faint", `And ${formatCount(rest)} more. Filter to see them.`),
  );
}

export function describeCluster(view) {
  const { model, moment, filter } = view;
  const resources = versionsByResource(view);
  const total = resources.reduce((sum, [, versions]) => sum + versions.length, 0);
  const isFiltered = filter.tests.length > 0 || !!filter.resource;
  return [
    element("h2", "", `The cluster at ${model.clock.format(moment.time)}`),
    isFiltered && paragraph("faint", "Only what passes the filter."),
    !total && paragraph("faint", "There is no object."),
    resources.map(([resource, versions]) =>
      describeResource(view, resource, versions, total <= FEW_OBJECTS),
    ),
  ];
}
