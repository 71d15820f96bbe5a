// What the clients of a saved run asked, and what they were sent.

import {
  ADDED,
  DELETED,
  FIRST_LISTED,
  isCanary,
  MODIFIED,
  NOISY_RESOURCES,
  setType,
  wasAlreadyThere,
} from "./changes.js";
import { formatSeconds } from "./clock.js";
import { counted } from "./plain.js";
import { readTarget } from "./target.js";

const EVENT_TYPES = new Map(Object.entries({ ADDED, MODIFIED, DELETED }));

// Keeps the first time that the client was sent that version in each way.
function noteSighting(change, client, way, item) {
  change.sightings ??= [];
  if (!change.sightings.some((each) => each.client === client && each.way === way)) {
    change.sightings.push({ client, way, item });
  }
}

// Each method reads the note of its name, and gives the item that this adds, if any.
export class TrafficReader {
  constructor(model) {
    this.model = model;
    this.objects = new Map(model.objects.map((each) => [`${each.resource} ${each.key}`, each]));
    const { streams } = model.index;
    this.namespaced = new Set(streams.map((stream) => stream.resource));
    // Two groups may each have a resource of one name.
    for (const stream of streams) if (!stream.isNamespaced) this.namespaced.delete(stream.resource);
  }

  requestOf(id) {
    return this.model.byId.get(`request-${id}`);
  }

  request(note) {
    const client = this.model.clients.of(note);
    const target = readTarget(note, this.namespaced);
    const { resource, name, verb, text } = target;
    const follows = verb === "LIST" || verb === "WATCH";
    const isFirstRead = follows && !client.hasRead.has(text);
    if (isFirstRead) client.hasRead.add(text);
    const isNoise = !resource || NOISY_RESOURCES.has(resource) || note.housekeeping;
    const request = {
      ...target,
      id: `request-${note.request}`,
      lane: client.requests,
      who: client.brief,
      tone: "late",
      remark: "no answer",
      isRoutine: isNoise || isCanary(name) || isFirstRead,
      object: this.objects.get(`${resource} ${target.key}`),
      cause: this.requestOf(note.for),
      effects: [],
      events: 0,
      note,
      client,
      follows,
    };
    request.object?.requests.push(request);
    request.cause?.effects.push(request);
    return request;
  }

  answer(note, time) {
    const request = this.requestOf(note.request);
    if (!request) return;
    const { code, reason } = note;
    Object.assign(request, {
      code,
      answered: time,
      answer: this.model.versions.get(note.revision),
    });
    request.isRoutine &&= code > 0 && code < 429;
    if (!code) return;
    request.remark = code >= 400 && reason ? `${code} ${reason}` : String(code);
    request.tone = code >= 400 ? "deleted" : request.note.method === "GET" ? "faint" : "ink";
    if (request.follows && code === 200) request.client.followings.push(request);
    if (request.answer) noteSighting(request.answer, request.client, "answer", request);
  }

  author(note) {
    const change = this.model.versions.get(note.revision);
    if (!change) return;
    if (note.author === "server" && this.model.index.header.proxy && change.type === ADDED) {
      setType(change, FIRST_LISTED);
      return;
    }
    const request = this.requestOf(note.request);
    change.remark = `by ${request?.client.brief ?? note.author}`;
    change.isRoutine ||= note.author === "server" && change.type === MODIFIED;
    if (!request) return;
    change.cause = request;
    request.effects.push(change);
    request.change ??= change;
    // Only now is it known what a create has named its object, or where an old tape's bind went.
    const { name, facts } = change;
    const node = request.subresource === "binding" ? facts.node : undefined;
    if (request.verb === "POST" && (!request.name || node !== request.node)) {
      Object.assign(request, readTarget({ ...request.note, name, node }, this.namespaced));
      request.object = change.object;
    }
  }

  // What an item has that a client was sent on behalf of that request.
  shownFor(request) {
    const { client, resource } = request;
    return { lane: client.shown, who: `→ ${client.brief}`, cause: request, client, resource };
  }

  delivery(note, time) {
    const watch = this.requestOf(note.request);
    const change = this.model.versions.get(note.revision);
    if (!watch) return null;
    watch.events++;
    const type = EVENT_TYPES.get(note.type) ?? MODIFIED;
    const shown = {
      ...this.shownFor(watch),
      id: `delivery-${note.request}-${note.revision}`,
      tone: type.tone,
    };
    if (!change) {
      const text = `${note.type} one of the ${watch.resource}`;
      return { ...shown, text, label: text, remark: "a version that the tape lacks" };
    }
    const { client } = watch;
    // A watch that starts with the present state sends old objects, and nothing overtook those.
    const isLate = change.time >= watch.time && note.revision < client.newest;
    if (!change.isRoutine) client.newest = Math.max(client.newest, note.revision);
    const lag = wasAlreadyThere(change) ? 0 : time - change.time;
    const remarks = [isLate && "overtaken", lag >= 0.01 && `${formatSeconds(lag, 2)} late`];
    const delivery = {
      ...shown,
      text: `${note.type} ${change.object.title}`,
      label: `${type.sign} ${change.object.brief}`,
      remark: remarks.filter(Boolean).join(", "),
      isRoutine: change.isRoutine || wasAlreadyThere(change),
      name: change.name,
      object: change.object,
      // An object that enters or leaves a selection is said to be added or deleted.
      guise: type !== change.type && !wasAlreadyThere(change) && note.type,
      change,
      isLate,
    };
    change.deliveries ??= [];
    change.deliveries.push(delivery);
    noteSighting(change, client, "watch", delivery);
    return delivery;
  }

  // A tape of the first release does not name the members.
  listed(note) {
    const request = this.requestOf(note.request);
    if (!request) return null;
    const { client, resource, namespace } = request;
    const what = `${note.page ? "a page of a list" : "a list"} of ${resource}`;
    const list = {
      ...this.shownFor(request),
      id: `list-${note.request}`,
      text: namespace ? `${what} in ${namespace}` : what,
      label: `list of ${resource}`,
      tone: "ink",
      remark: counted(note.objects, "object"),
      isRoutine: request.isRoutine,
      size: note.objects,
      listedAt: note.revision,
      members: note.members?.map((revision) => this.model.versions.get(revision)).filter(Boolean),
    };
    for (const member of list.members ?? []) noteSighting(member, client, "list", list);
    client.lists.push(list);
    request.effects.push(list);
    return list;
  }

  broken(note) {
    const watch = this.requestOf(note.request);
    if (!watch) return null;
    const how = note.code ? `ends with ERROR ${note.code}` : "is cut";
    const item = {
      ...this.shownFor(watch),
      id: `broken-${note.request}`,
      text: `${watch.text} ${how}`,
      label: `${note.code || "cut"} ${watch.resource}`,
      tone: "deleted",
      remark: note.code === 410 ? "it must list again" : "",
    };
    watch.remark += note.code ? `, then ${note.code}` : ", then cut";
    watch.effects.push(item);
    return item;
  }
}
