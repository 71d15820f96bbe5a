// What the tape lacks: gaps in its streams, and problems that kept it from following a resource.
//
// A loss lasts `from` one time `until` another, has a `reason`, and has a part for each resource.

import { counted, distinct, ensure } from "./plain.js";

const WHOLE_CLUSTER = "the cluster";
// Without marks, the seconds in which the difference after a gap is taken to be whole.
const LISTING_TIME = 1;

// A problem's title is such as "deployments.apps in default".
export const partConcerns = (part, resource) =>
  part.resource === WHOLE_CLUSTER || part.resource.split(/[. ]/)[0] === resource;

// What lasts until the tape's end is not over even then.
export const partCovers = ({ from, until }, time, { last }) =>
  from < time && (time < until || until >= last);

// An outage leaves a gap in every stream. Those that overlap and have one reason are one loss.
function mergeGaps(gaps) {
  const latest = new Map();
  const losses = [];
  for (const gap of [...gaps].sort((a, b) => a.from - b.from)) {
    const { from, until, reason } = gap;
    if (!(latest.get(reason)?.until >= from)) {
      losses.push({ kind: "gap", from, until, reason, parts: [], found: [] });
      latest.set(reason, losses.at(-1));
    }
    gap.loss = latest.get(reason);
    gap.loss.parts.push(gap);
    gap.loss.until = Math.max(gap.loss.until, until);
  }
  return losses;
}

// Each of `problem` and `recovered` reads the note of its name.
export class LossReader {
  gapsByStream = new Map();
  problems = [];

  constructor(model) {
    this.model = model;
    for (const gap of model.index.gaps) {
      const { resource } = model.index.streams[gap.stream];
      const times = { from: model.timeOf(gap.from), until: model.timeOf(gap.until) };
      ensure(this.gapsByStream, gap.stream, () => []).push({ ...gap, ...times, resource });
    }
  }

  problem({ resource, message = "" }, from) {
    const parts = [{ resource, from, until: this.model.last }];
    this.problems.push({
      kind: "problem",
      ...parts[0],
      reason: message,
      parts,
      found: [],
      hasEnded: false,
    });
  }

  recovered({ resource }, until) {
    for (const problem of this.problems) {
      if (problem.resource !== resource || problem.hasEnded) continue;
      Object.assign(problem, { until, hasEnded: true });
      problem.parts[0].until = until;
    }
  }

  // The gap after which a list found the change, if that is how the tape came by it.
  gapBefore(change) {
    const gap = this.gapsByStream
      .get(change.stream)
      ?.findLast((each) => each.first <= change.arrival);
    if (!gap) return null;
    if (gap.end >= 0) return change.arrival < gap.end ? gap : null;
    // A tape that was cut has no marks. In a recording, what a list has found has no revision.
    const tellsByRevision =
      !this.model.isRun && !this.model.index.streams[change.stream].isUnordered;
    const isFound = tellsByRevision ? !change.revision : change.time < gap.until + LISTING_TIME;
    return isFound ? gap : null;
  }

  addItems(loss, number) {
    const { model } = this;
    const { kind, from, until, reason, found } = loss;
    const resources = distinct(loss.parts.map((part) => part.resource)).sort();
    const names =
      resources.length > 3 ? counted(resources.length, "resource") : resources.join(", ");
    loss.title = `a ${kind} ${kind === "gap" ? "in" : "with"} ${names}`;
    loss.hasEnded ??= until < model.last;
    const item = { lane: model.lossLane, who: kind, tone: "late", loss };
    const id = `${kind}-${number}`;
    const begins = { id, time: from, order: Infinity, label: loss.title, remark: reason };
    loss.item = model.add({ ...item, ...begins, text: `${loss.title} begins` });
    if (!loss.hasEnded) return;
    const remark = found.length ? `${counted(found.length, "change")} found` : "";
    const ends = {
      id: `${id}-end`,
      time: until,
      order: from < until ? -1 : Infinity,
      label: "",
      remark,
    };
    model.add({ ...item, ...ends, text: `${loss.title} ends` });
  }

  // Sets the model's `losses`.
  finish() {
    const { model } = this;
    const gaps = mergeGaps([...this.gapsByStream.values()].flat());
    for (const change of model.changes) {
      change.foundAfter = this.gapBefore(change);
      if (!change.foundAfter) continue;
      change.foundAfter.loss.found.push(change);
      change.remark = "found after a gap";
      change.label += " ?";
    }
    for (const losses of [gaps, this.problems]) {
      for (const [index, loss] of losses.entries()) this.addItems(loss, index + 1);
    }
    model.losses = [...gaps, ...this.problems].sort((a, b) => a.from - b.from);
  }
}
