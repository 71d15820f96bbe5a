// All that is known of the selected item.

import { formatSeconds } from "./clock.js";
import { element, linkTo, paragraph, table, tableRow } from "./dom.js";
import { counted, formatCount } from "./plain.js";
import { describeStretch } from "./stories.js";
import { describeVersion } from "./version.js";

const LINKS_SHOWN = 500;

function linkList(items, textOf = (item) => item.text) {
  const rest = items.length - LINKS_SHOWN;
  const links = items
    .slice(0, LINKS_SHOWN)
    .map((item) => element("li", "", linkTo(item, textOf(item))));
  return [
    element("ul", "", links),
    rest > 0 &&
      paragraph("faint", `And ${formatCount(rest)} more. Filter for a name to find its events.`),
  ];
}

function describeFailures({ failures }, item) {
  return failures
    .filter((failure) => failure.item === item)
    .map(({ check, message }) =>
      paragraph(
        "broken",
        item.isMoment ? "" : ["This fails ", element("b", "", check), ": "],
        message,
      ),
    );
}

function describeExit({ verdict }) {
  if (verdict?.logTail)
    return [paragraph("", "The log ends:"), element("pre", "code log", verdict.logTail.join("\n"))];
  const where = verdict?.log ? ` This run's was ${verdict.log}.` : "";
  return paragraph("faint", `A tape holds no log, as that may have secrets.${where}`);
}

function describeRequest(request) {
  const { note, answered, time, verb, events, answer, change } = request;
  const took = answered - time >= 0.001 ? `, answered after ${formatSeconds(answered - time)}` : "";
  return [
    paragraph("code", `${note.method} ${note.path}${took}`),
    request.lacksNamespace &&
      paragraph("late", `It names no namespace, although ${request.resource} are namespaced.`),
    note.client && !note.webhook && paragraph("faint", `User-Agent: ${note.client}`),
    verb === "WATCH" &&
      request.code === 200 &&
      paragraph("", `It was sent ${counted(events, "event")}.`),
    answer &&
      answer !== change &&
      paragraph(
        "",
        "It was answered with ",
        linkTo(answer, `this version of ${answer.object.title}`),
        ".",
      ),
  ];
}

function describeList({ members, size }) {
  if (!members) return size > 0 && paragraph("faint", "This tape does not name its members.");
  const lacking = size - members.length;
  return [
    linkList(members, (member) => member.object.title),
    lacking > 0 &&
      paragraph("late", `It also had ${counted(lacking, "version")} that the tape lacks.`),
  ];
}

function describeLoss({ clock }, loss) {
  const { reason, parts, found, hasEnded } = loss;
  const sorted = parts.toSorted((a, b) => a.resource.localeCompare(b.resource));
  const rows = sorted.map((part) =>
    tableRow(part.resource, describeStretch(clock, { ...part, hasEnded })),
  );
  return [
    paragraph("", `Events may be missing ${describeStretch(clock, loss)}: ${reason}.`),
    found.length > 0 && paragraph("", `A list then found ${counted(found.length, "change")}.`),
    linkList(found),
    parts.length > 1 && table("", [], rows),
  ];
}

function describeRelations(item) {
  const { cause, effects = [], change, isMoment } = item;
  return [
    cause && paragraph("", "For the request ", linkTo(cause)),
    change &&
      change !== item &&
      !effects.includes(change) &&
      paragraph("", "It is about the event ", linkTo(change)),
    effects.length > 0 &&
      linkList(effects, (each) => (each.target ? `fault: ${each.text}` : each.text)),
    isMoment && paragraph("faint", "This is when it came to light. The story has what led to it."),
  ];
}

export async function describeItem(model, item) {
  const { clock } = model;
  const times = [
    clock.style === "seconds" && formatSeconds(item.time),
    clock.formatFully(item.time),
  ];
  const facts = [...times, item.client ? item.lane.name : item.who, item.remark].filter(Boolean);
  return [
    element("h2", item.tone, item.text),
    paragraph("faint", facts.join(" · ")),
    describeFailures(model, item),
    item.isExit && describeExit(model),
    item.action && describeRequest(item),
    describeRelations(item),
    item.size !== undefined && describeList(item),
    item.loss && describeLoss(model, item.loss),
    item.change && (await describeVersion(model, item.change)),
  ];
}
