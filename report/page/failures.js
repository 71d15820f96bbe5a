// Links each failure of the verdict to the items that its story names.

import { STARTING } from "./changes.js";
import { linkOldStory } from "./old-stories.js";

// A verdict's times are rounded to a millisecond.
const JUST_AFTER = 0.0005;

// An object that was made and then changed while the run was set up starts the tape as it then was.
function startingVersion(model, { text }) {
  const title = text.match(/^\S+ +(.*) is created/)?.[1];
  const first = model.objects.find((object) => object.title === title)?.versions[0];
  return first?.type === STARTING ? first : undefined;
}

// Sets each line's `item`. Gives the item that broke the rule, if there is one.
function linkStory(model, { story }) {
  for (const line of story) line.item = model.byId.get(line.event) ?? startingVersion(model, line);
  return story.find((line) => line.culprit)?.item;
}

// What the subject left undone is no event, so the moment at which it was judged stands for it.
function addMoment(model, failure, number) {
  const text = `${failure.check} fails`;
  return model.add({
    id: `failure-${number}`,
    lane: model.harnessLane,
    who: "verdict",
    time: (failure.seconds ?? model.verdict.seconds) + JUST_AFTER,
    order: Infinity,
    label: "",
    tone: "deleted",
    remark: "",
    isMoment: true,
    text,
  });
}

// Sets the model's `failures`, each with the `item` at which it is marked.
export function readFailures(model) {
  model.failures = model.verdict?.failures ?? [];
  for (const [index, failure] of model.failures.entries()) {
    const link = failure.story.some((line) => line.event) ? linkStory : linkOldStory;
    failure.item = link(model, failure) ?? addMoment(model, failure, index + 1);
    for (const { item } of [failure, ...failure.story]) {
      if (item) item.isRoutine = false;
    }
  }
}
