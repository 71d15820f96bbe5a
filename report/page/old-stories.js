// The first release did not name the events of a story. A line of its tapes is linked to the event
// that has exactly its object, its words and its time, and to nothing if there is no such event.

import { ADDED, DELETED, MODIFIED, STARTING } from "./changes.js";

// A story's times are rounded, and those before the subject was ready are all 0.
const ROUNDING = 0.002;
// These fail for what the subject did not do.
const DEADLINE_CHECKS = [
  "expect",
  "fitting-pod-binds",
  "orphans-collected",
  "deletions-finish",
  "work-resumes",
];

const isAt = (time, seconds) => Math.abs(Math.max(time, 0) - seconds) <= ROUNDING;

function changesFor(model, seconds, who, words) {
  const [kind, key] = words.split(" ");
  const versions =
    model.objects.find((object) => object.title === `${kind} ${key}`)?.versions ?? [];
  if (who === "shown" || who === "hidden") {
    return versions.filter((change) => change.time <= seconds + ROUNDING).slice(-1);
  }
  let types = [MODIFIED];
  if (words.includes(" is created")) types = [ADDED, STARTING];
  else if (words.endsWith(" is deleted")) types = [DELETED];
  return versions.filter((change) => types.includes(change.type) && isAt(change.time, seconds));
}

function requestsFor(model, { seconds, remark }, words) {
  const deleted = words.match(/^deletes (.*)/)?.[1];
  // An extender's path does not name the pod.
  const action = `${words.replace(/^POST extender\/[^/]+/, "POST extender")} `;
  const code = Number.parseInt(remark, 10);
  return model.items.filter(
    (item) =>
      item.action &&
      item.client.isSubject &&
      (isAt(item.time, seconds) || (item.change && isAt(item.change.time, seconds))) &&
      (!code || item.code === code) &&
      (deleted ? item.change?.object.title === deleted : action.startsWith(`${item.action} `)),
  );
}

function candidatesFor(model, line) {
  const [, who, words] = line.text.match(/^(\S*) *(.*)/s);
  if (who === "subject") return requestsFor(model, line, words);
  const isFault = (item) => item.target && item.text === words && isAt(item.time, line.seconds);
  const faults = who === "fault" ? model.items.filter(isFault) : [];
  return faults.length ? faults : changesFor(model, line.seconds, who, words);
}

function addExit(model, { seconds, text }) {
  const words = text.replace(/^subject +/, "the subject ");
  const where = { lane: model.harnessLane, time: seconds + ROUNDING / 2, order: Infinity };
  const what = { who: "subject", text: words, label: words, tone: "deleted", remark: "" };
  return model.add({ id: "exit", isExit: true, ...where, ...what });
}

function findCulprit(model, { check, message, story }) {
  const last = story.findLast((line) => line.text.startsWith("subject "))?.item;
  if (check !== "no-retry-loop") return DEADLINE_CHECKS.includes(check) ? null : last;
  const repeats = model.items.filter(
    ({ note, code }) =>
      code >= 400 && message.startsWith(`${note.method} ${note.path.split("?")[0]} `),
  );
  return repeats.at(-1);
}

// Sets each line's `item`. Gives the item that broke the rule, if there is one.
export function linkOldStory(model, failure) {
  const taken = new Set();
  for (const line of failure.story) {
    const isExit = failure.check === "alive" && /^subject +(exited|was killed)/.test(line.text);
    line.item = isExit
      ? addExit(model, line)
      : candidatesFor(model, line).find((item) => !taken.has(item));
    taken.add(line.item);
  }
  return findCulprit(model, failure);
}
