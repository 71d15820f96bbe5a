// Turns the index that report/report.c writes into one ordered list of items.
//
// An item is a change to the truth, a delivery, a list, a request or a fault. It has a `lane`, a
// `time` in seconds, a `text`, a short `label`, a `tone` that names its colour, and a `remark`.

const MOST_CLIENTS = 4;
const NOISY_RESOURCES = new Set(["events", "leases"]);
// Every cluster starts with some.
const BOOTSTRAP_RESOURCES = new Set(["namespaces", "priorityclasses"]);
const CHANGE_TYPES = [
  { sign: "=", verb: "is there at the start", tone: "faint" },
  { sign: "+", verb: "is created", tone: "added" },
  { sign: "~", verb: "is changed", tone: "changed" },
  { sign: "−", verb: "is deleted", tone: "deleted" },
];
const [STARTING, ADDED, MODIFIED, DELETED] = CHANGE_TYPES;
const EVENT_TYPES = new Map([["ADDED", ADDED], ["MODIFIED", MODIFIED], ["DELETED", DELETED]]);

// A mark that reorders text is shown as its escape. In JSON it can only be inside a string.
const spellBidi = (json) =>
  json.replace(/\p{Bidi_Control}/gu, (mark) => `\\\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);

async function unpack(script) {
  const text = atob(script.textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return spellBidi(await new Response(stream).text());
}

// The index of the first element that passes `test`, where all after it do too.
function firstWhere(array, test) {
  let low = 0;
  for (let high = array.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (test(array[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

const isCanary = (name) => name.startsWith("kubetape-canary");

function readName([group, resource, kind, key]) {
  const name = key.slice(key.indexOf("/") + 1);
  const word = kind.toLowerCase();
  const isRoutine = NOISY_RESOURCES.has(resource) || isCanary(name);
  return { group, resource, key, name, isRoutine, title: `${word} ${key}`, brief: `${word} ${name}` };
}

function describeChange({ type, facts, previous }) {
  const node = facts.node;
  if (type === MODIFIED && node && previous && !previous.facts.node) return `is bound to ${node}`;
  if (type === MODIFIED && facts.terminating && !previous?.facts.terminating) {
    return "is marked for deletion";
  }
  return node && type !== MODIFIED ? `${type.verb}, on ${node}` : type.verb;
}

// "/api/v1/namespaces/default/pods/p/binding?timeout=1s" and so on.
function readTarget(method, target) {
  const [path, query = ""] = target.split("?");
  const parts = path.split("/").slice(1);
  let rest = parts[0] === "api" ? parts.slice(2) : parts[0] === "apis" ? parts.slice(3) : [];
  if (parts.includes("filter") && !rest.length) rest = ["extender", "", "filter"];
  const isNamespaced = rest[0] === "namespaces" && rest.length > 2;
  const [resource = "", name = "", subresource = ""] = isNamespaced ? rest.slice(2) : rest;
  const reads = /(^|&)watch=(true|1)/.test(query) ? "watch" : name ? "get" : "list";
  const verb = method === "GET" && resource ? reads : method;
  const what = resource ? [resource, name, subresource].filter(Boolean).join("/") : path;
  return { resource, name, verb, what, key: isNamespaced ? `${rest[1]}/${name}` : name };
}

class Model {
  constructor(index) {
    this.index = index;
    this.blocks = document.querySelectorAll("script.objects");
    this.unpacked = new Map();
    this.faultLane = { name: "faults", brief: "fault" };
    this.truthLane = { name: "the truth", brief: "truth" };
    this.clients = new Map();
    this.requests = new Map();
    this.byRevision = new Map();
    this.problems = [];
    this.items = [];
    this.names = index.names.map(readName);
    this.changes = index.changes.map((row, number) => this.addChange(row, number));
    this.readNotes(index.notes);
    // The verdict's clock starts when the subject is ready, so ours does too.
    const origin = this.verdict ? this.verdictTime - this.verdict.seconds : 0;
    for (const item of this.items) item.time -= origin;
    this.items.sort((a, b) => a.time - b.time || a.order - b.order);
    this.items.forEach((item, place) => (item.place = place));
    const lanes = [...this.clients.values()].flatMap((client) => [client.shown, client.requests]);
    const used = new Set(this.items.map((item) => item.lane)).add(this.truthLane);
    this.lanes = [this.faultLane, this.truthLane, ...lanes].filter((lane) => used.has(lane));
  }

  addChange([microseconds, arrival, type, name, facts, revision], number) {
    const object = this.names[name];
    const change = {
      lane: this.truthLane,
      time: microseconds / 1e6,
      // In a recording, the cluster's order may not be that of arrival.
      order: this.index.header.source === "run" ? arrival : number,
      type: CHANGE_TYPES[type],
      facts: this.index.facts[facts],
      previous: object.latest,
      resource: object.resource,
      isRoutine: object.isRoutine || (type === 0 && BOOTSTRAP_RESOURCES.has(object.resource)),
      remark: "",
      object, number, revision,
    };
    change.change = change;
    change.tone = change.type.tone;
    change.text = `${object.title} ${describeChange(change)}`;
    change.label = `${change.type.sign} ${object.brief}`;
    if (change.previous) change.previous.next = change;
    object.latest = change;
    this.byRevision.set(revision, change);
    this.items.push(change);
    return change;
  }

  readNotes(notes) {
    const readers = new Map([
      ["request", this.addRequest], ["answer", this.addAnswer], ["author", this.addAuthor],
      ["delivery", this.addDelivery], ["listed", this.addList], ["fault", this.addFault],
    ]);
    notes.forEach(([microseconds, arrivals, note], number) => {
      const when = { time: microseconds / 1e6, order: arrivals - 1 + (number + 1) / (notes.length + 1) };
      const item = readers.get(note.note)?.call(this, note, when);
      if (item) this.items.push(item);
      if (note.note === "verdict") [this.verdict, this.verdictTime] = [note.verdict, when.time];
      if (note.note === "seed") this.seed = note.seed;
      if (note.note === "problem") this.problems.push(note.message ?? JSON.stringify(note));
    });
  }

  clientOf({ author, client }) {
    let name = author === "subject" ? "the subject" : client.split(/[ /]/)[0] || "a client";
    if (!this.clients.has(name) && author !== "subject" && this.clients.size >= MOST_CLIENTS) {
      name = "other clients";
    }
    if (!this.clients.has(name)) {
      this.clients.set(name, {
        name,
        newest: 0,
        hasRead: new Set(),
        shown: { name: `shown to ${name}`, brief: "shown" },
        requests: { name: `requests of ${name}`, brief: "request" },
      });
    }
    return this.clients.get(name);
  }

  addRequest(note, { time, order }) {
    const client = this.clientOf(note);
    const { resource, name, verb, what, key } = readTarget(note.method, note.path);
    const reading = `${verb} ${what}`;
    const isFirstRead = !name && note.method === "GET" && !client.hasRead.has(reading);
    if (isFirstRead) client.hasRead.add(reading);
    const request = {
      lane: client.requests, text: reading, label: reading, tone: "late", remark: "no answer",
      isRoutine: !resource || NOISY_RESOURCES.has(resource) || isCanary(name) || isFirstRead,
      time, order, note, client, resource, key,
    };
    this.requests.set(note.request, request);
    return request;
  }

  addAnswer(note, { time }) {
    const request = this.requests.get(note.request);
    if (!request) return;
    request.took = time - request.time;
    request.isRoutine &&= note.code > 0 && note.code < 429;
    if (!note.code) return;
    request.remark = String(note.code);
    request.tone = note.code >= 400 ? "deleted" : request.note.method === "GET" ? "faint" : "ink";
  }

  addAuthor(note) {
    const change = this.byRevision.get(note.revision);
    if (!change) return;
    change.remark = `by ${note.author}`;
    change.isRoutine ||= note.author === "server" && change.type === MODIFIED;
    change.request = this.requests.get(note.request);
    if (!change.request) return;
    change.request.change = change;
    if (change.request.text.endsWith("/binding")) {
      change.request.text += ` to ${change.facts.node}`;
      change.request.label = `bind ${change.object.name} → ${change.facts.node}`;
    }
  }

  addDelivery(note, { time, order }) {
    const change = this.byRevision.get(note.revision);
    const client = this.requests.get(note.request)?.client;
    if (!change || !client) return null;
    // A watch that starts with the present state sends old objects, and nothing overtook those.
    const isInitial = change.time < this.requests.get(note.request).time;
    const isLate = !isInitial && note.revision < client.newest;
    if (!change.isRoutine) client.newest = Math.max(client.newest, note.revision);
    const type = EVENT_TYPES.get(note.type) ?? MODIFIED;
    const lag = change.type === STARTING ? 0 : time - change.time;
    const delivery = {
      lane: client.shown, text: `${note.type} ${change.object.title}`, tone: type.tone,
      label: `${type.sign} ${change.object.brief}`,
      remark: (isLate ? "overtaken, " : "") + (isLate || lag >= 0.01 ? `${lag.toFixed(2)}s late` : ""),
      resource: change.resource, isRoutine: change.isRoutine || change.type === STARTING,
      time, order, change, client, isLate,
    };
    (change.deliveries ??= []).push(delivery);
    return delivery;
  }

  addList(note, { time, order }) {
    const request = this.requests.get(note.request);
    if (!request) return null;
    const { client, resource } = request;
    const list = {
      lane: client.shown, text: `a list of ${note.objects} ${resource}`, tone: "ink",
      label: `list of ${resource}`, remark: `at version ${note.revision}`,
      isRoutine: request.isRoutine, listedAt: note.revision, time, order, client, resource, request,
    };
    (client.lists ??= []).push(list);
    return list;
  }

  addFault(note, { time, order }) {
    return {
      lane: this.faultLane, text: note.fault, label: note.fault, tone: "fault", remark: note.target,
      isRoutine: note.target.includes("kubetape-canary"), time, order,
    };
  }

  async objectOf(change) {
    const number = Math.floor(change.number / this.index.blockSize);
    if (!this.unpacked.has(number)) {
      if (this.unpacked.size >= 8) this.unpacked.clear();
      this.unpacked.set(number, unpack(this.blocks[number]).then((text) => text.split("\n")));
    }
    return JSON.parse((await this.unpacked.get(number))[change.number % this.index.blockSize]);
  }

  // The item that best stands for a line of a failure's story: near its time, and sharing its words.
  itemFor(seconds, words) {
    const wanted = new Set(words.split(/[\s,/]+/));
    const end = firstWhere(this.items, (item) => item.time > seconds + 0.002);
    let best = null;
    let bestScore = -Infinity;
    for (let place = end - 1; place >= 0 && place >= end - 2000; place--) {
      const item = this.items[place];
      if (item.isRoutine || item.lane.brief === "shown") continue;
      const shared = item.text.split(/[\s,/]+/).filter((word) => wanted.has(word)).length;
      const score = shared - Math.min(20 * Math.abs(seconds - item.time), 100);
      if (score > bestScore) [best, bestScore] = [item, score];
    }
    return best;
  }

  failingItem(failure) {
    const last = failure.story.at(-1);
    if (!last) return this.itemFor(this.verdict.seconds, failure.message);
    // A collector's story says "deletes" for the request.
    return this.itemFor(last.seconds, last.text.replace("subject  deletes", "DELETE"));
  }
}
