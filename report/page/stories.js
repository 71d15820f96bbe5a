// The panel that says where to look: each failure's story, a sweep's differences, and the losses.

import { formatSeconds } from "./clock.js";
import { byId, element, foldable, linkTo, paragraph, setChildren, table, tableRow } from "./dom.js";
import { enumerate } from "./plain.js";

const LOSSES_SHOWN = 50;
// A verdict has no more.
const MOST_DIFFERENCES = 20;

function lineRow(failure, { seconds, text, remark, item }, clock) {
  const [, who, words] = text.match(/^(\S*) *(.*)/s);
  const what = [item ? linkTo(item, words) : words, remark && element("small", "", ` ${remark}`)];
  const row = tableRow(clock.format(seconds, 2), who, what);
  return Object.assign(row, { item, className: item === failure.item ? "culprit" : "" });
}

function storyOf(failure, { clock, failures }) {
  const { check, item } = failure;
  const lines = [...failure.story];
  if (!lines.some((line) => line.item === item)) {
    lines.push({ seconds: item.time, text: `${item.who} ${item.text}`, remark: item.remark, item });
  }
  const rows = lines.map((line) => lineRow(failure, line, clock));
  const title = failures.length > 1 ? `The story of ${check}` : "The story";
  return foldable(title, true, title, table("story", [], rows));
}

// Each object leads to its last version in this run.
function differencesOf({ verdict, objects }) {
  if (!verdict?.differences?.length) return null;
  const byTitle = new Map(objects.map((object) => [object.title, object]));
  const rows = verdict.differences.map(({ object, field, clean, actual }) => {
    const last = byTitle.get(object)?.versions.at(-1);
    const what = [last ? linkTo(last, object) : object, field && element("div", "code", field)];
    return tableRow(
      what,
      element("span", "code added", clean),
      element("span", "code deleted", actual),
    );
  });
  const title = "The end state, beside that of a clean run";
  return foldable(
    title,
    true,
    title,
    table("differences", ["object and field", "clean", "this run"], rows),
    rows.length >= MOST_DIFFERENCES && paragraph("faint", "There may be more."),
  );
}

// "from 12:00:01 to 12:00:09 (8.0s)".
export function describeStretch(clock, { from, until, hasEnded = true }) {
  const end = hasEnded ? clock.format(until, 1) : "the tape's end";
  return `from ${clock.format(from, 1)} to ${end} (${formatSeconds(until - from, 1)})`;
}

function lossesOf({ losses, verdict, clock }) {
  const lines = losses.slice(0, LOSSES_SHOWN).map((loss) => {
    const stretch = ` ${describeStretch(clock, loss)}: ${loss.reason}`;
    return Object.assign(paragraph("loss", linkTo(loss.item, loss.title), stretch), {
      item: loss.item,
    });
  });
  if (losses.length > LOSSES_SHOWN) {
    lines.push(paragraph("faint", `And ${losses.length - LOSSES_SHOWN} more, which the list has.`));
  }
  // A replay knows the gaps of the tape that it played only by their offsets into that.
  for (const { from, until, reason, resources } of verdict?.gaps ?? []) {
    const stretch = `from ${formatSeconds(from, 1)} to ${formatSeconds(until, 1)} of it`;
    lines.push(
      paragraph(
        "loss",
        `The tape that was played has a gap in ${enumerate(resources)}, ${stretch}: ${reason}`,
      ),
    );
  }
  return lines.length > 0 && foldable("losses", true, "Where events may be missing", lines);
}

export function showStories(model) {
  const stories = model.failures.map((failure) => storyOf(failure, model));
  setChildren(byId("stories"), differencesOf(model), stories, lossesOf(model));
  byId("stories").hidden = !byId("stories").childElementCount;
}

export function markStories(selected) {
  for (const line of byId("stories").querySelectorAll(".story tr, .loss")) {
    line.ariaCurrent = !!selected && line.item === selected;
  }
}
