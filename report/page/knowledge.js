// Says whether, when and how each client came to know of a change.

import { DELETED } from "./changes.js";
import { linkTo, paragraph } from "./dom.js";
import { capitalise, distinct, enumerate } from "./plain.js";

const WAYS = { watch: "by a watch", list: "in a list", answer: "in an answer" };

// Whether a list or a watch is of the object's resource and namespace. Its selectors may not take it.
function covers(request, object) {
  return (
    request.resource === object.resource &&
    (!request.namespace || request.namespace === object.namespace) &&
    (!request.name || request.name === object.name)
  );
}

const sightingsBy = (client, change) =>
  change.sightings?.filter((each) => each.client === client) ?? [];

const isFromCache = (sighting) => sighting.way !== "answer";

// Each of the next four gives [words, item] if it applies.

function byOwnRequest(client, change) {
  return change.cause?.client === client && [`${client.name} asked for it`, change.cause];
}

function byUnnamedAnswer(client, change) {
  const isRead = (request) =>
    request.client === client &&
    request.verb === "GET" &&
    request.place > change.place &&
    !request.answer;
  const read = change.object.requests.find(isRead);
  if (change.next?.place < read?.place) return null;
  if (read?.code === 404 && change.type === DELETED) return [`${client.name} got 404 for it`, read];
  return (
    read?.code === 200 && [`${client.name} read it (the tape does not say which version)`, read]
  );
}

function byUnnamedList(client, change) {
  const list = client.lists.find(
    (each) => covers(each.cause, change.object) && each.listedAt >= change.revision,
  );
  if (list && change.type === DELETED) return [`a list for ${client.name} no longer had it`, list];
  const words = `it may have been in a list for ${client.name}, whose members this tape does not name`;
  return list && !list.members && [words, list];
}

function byLaterVersion(client, change) {
  for (let later = change.next; later; later = later.next) {
    const sighting = sightingsBy(client, later).find(isFromCache);
    if (sighting)
      return [`a watch or a list brought ${client.name} only a later version`, sighting.item];
  }
  return null;
}

// Nothing for a bystander that neither lists nor watches the resource.
function explainSilence(client, object) {
  const followings = client.followings.filter((request) => request.resource === object.resource);
  const covering = followings.filter((request) => covers(request, object));
  const never = `No watch or list brought it to ${client.name}`;
  if (!followings.length) {
    return (
      client.isSubject &&
      paragraph("faint", `The subject does not list or watch ${object.resource}.`)
    );
  }
  if (!covering.length) {
    const places = enumerate(
      distinct(followings.map((request) => request.key || request.namespace)),
    );
    return paragraph("faint", `${never}, which asks for ${object.resource} only of ${places}.`);
  }
  const selectors = distinct(covering.map((request) => request.selectors.join(",")));
  return paragraph(
    "late",
    selectors.every(Boolean) ? `${never}, which selects ${enumerate(selectors)}.` : `${never}.`,
  );
}

// An answer does not reach a client's cache, so what did is told even if there was one.
function describeClient(client, change, clock) {
  const line = (className, [words, item]) =>
    paragraph(
      className,
      `${capitalise(words)}, at `,
      linkTo(item, clock.format(item.time)),
      item.isLate ? ", after a later change." : ".",
    );
  const sightings = sightingsBy(client, change);
  const sent = sightings.map(({ way, item }) =>
    line("", [`sent to ${client.name} ${WAYS[way]}${item.guise ? ` as ${item.guise}` : ""}`, item]),
  );
  if (sightings.some(isFromCache)) return sent;
  const asked = !sent.length && (byOwnRequest(client, change) || byUnnamedAnswer(client, change));
  const later = byUnnamedList(client, change) || byLaterVersion(client, change);
  return [
    sent,
    asked && line("", asked),
    later ? line("late", later) : explainSilence(client, change.object),
  ];
}

export function describeKnowledge({ clients, clock }, change) {
  return clients.all.map((client) => describeClient(client, change, clock));
}
