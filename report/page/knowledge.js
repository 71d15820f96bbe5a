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

// Each of these four gives [words, item] for a client that was not sent the version itself.

function byUnnamedList(client, change) {
  const list = client.lists.find(
    (each) => covers(each.cause, change.object) && each.listedAt >= change.revision,
  );
  if (list && change.type === DELETED) return [`A list for ${client.name} no longer had it`, list];
  const words = `It may have been in a list for ${client.name}, whose members this tape does not name`;
  return list && !list.members && [words, list];
}

function byUnnamedAnswer(client, change) {
  const isRead = (request) =>
    request.client === client &&
    request.verb === "GET" &&
    request.place > change.place &&
    !request.answer;
  const read = change.object.requests.find(isRead);
  if (read?.code === 404 && change.type === DELETED) return [`${client.name} got 404 for it`, read];
  return (
    read?.code === 200 && [`${client.name} read it; the tape does not say which version`, read]
  );
}

function byOwnRequest(client, change) {
  return change.cause?.client === client && [`${client.name} asked for it`, change.cause];
}

function byLaterVersion(client, change) {
  for (let later = change.next; later; later = later.next) {
    const [sighting] = sightingsBy(client, later);
    if (sighting) return [`${client.name} was sent only a later version`, sighting.item];
  }
  return null;
}

// Null for a bystander that has nothing to do with the resource.
function explainSilence(client, object) {
  const followings = client.followings.filter((request) => request.resource === object.resource);
  const covering = followings.filter((request) => covers(request, object));
  const never = `Never sent to ${client.name}`;
  if (!followings.length) {
    return (
      client.isSubject &&
      paragraph("faint", `${never}, which does not list or watch ${object.resource}.`)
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

export function describeKnowledge({ clients, clock }, change) {
  const line = (className, words, item) =>
    paragraph(className, `${capitalise(words)}, at `, linkTo(item, clock.format(item.time)), ".");
  return clients.all.map((client) => {
    const sightings = sightingsBy(client, change);
    if (sightings.length) {
      return sightings.map(({ way, item }) =>
        line("", `Sent to ${client.name} ${WAYS[way]}`, item),
      );
    }
    for (const way of [byOwnRequest, byUnnamedList, byUnnamedAnswer, byLaterVersion]) {
      const found = way(client, change);
      if (found) return line("late", ...found);
    }
    return explainSilence(client, change.object);
  });
}
