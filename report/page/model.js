// Turns the index that report/data.c writes into one ordered list of items.
//
// An item is anything that happened: a change, a request, a delivery, a fault and so on. It has
//   id            by which the address, and a story's line, name it
//   time, order   in seconds, and among the items of that instant; `place` is its index in the end
//   lane, who     where it is drawn, and a word for whose it is
//   text, remark  for the list; `label` is for the timeline, and `tone` names its colour
//   isRoutine     whether it is hidden unless it is asked for
// and where they apply, the `resource`, `name`, `object` and `change` that it is about, the request
// that is its `cause`, and its `effects`.

import { readChanges } from "./changes.js";
import { Clients } from "./clients.js";
import { Clock } from "./clock.js";
import { readFailures } from "./failures.js";
import { HarnessReader } from "./harness.js";
import { LossReader } from "./losses.js";
import { distinct } from "./plain.js";
import { TrafficReader } from "./traffic.js";
import { Archive } from "./unpack.js";

// Gives the functions that read notes, by the notes' kinds.
function noteReaders(...pairs) {
  return new Map(
    pairs.flatMap(([reader, kinds]) => kinds.map((kind) => [kind, reader[kind].bind(reader)])),
  );
}

export class Model {
  items = [];
  byId = new Map();
  repeatedIds = new Map();
  lossLane = { name: "what the tape lacks" };
  harnessLane = { name: "faults and steps" };
  truthLane = { name: "the truth", isTruth: true };

  constructor(index) {
    this.index = index;
    this.archive = new Archive(index.blockSize);
    this.isRun = index.header.source === "run";
    this.readVerdict();
    this.first = this.timeOf(0);
    this.last = this.timeOf(index.length);
    this.clock = new Clock(Date.parse(index.start) + this.origin * 1000, this.first, this.last);
    this.clients = new Clients({
      isJudged: !!(this.verdict || this.findNote("begin")),
      startsSubject: index.notes.some(
        ([, , note]) => note.note === "start" && note.author === "subject",
      ),
    });
    readChanges(this);
    this.readNotes();
    readFailures(this);
    this.addEnd();
    this.items.sort((a, b) => a.time - b.time || a.order - b.order || 0);
    for (const [place, item] of this.items.entries()) item.place = place;
    this.lanes = this.findLanes();
  }

  findNote(kind) {
    const [microseconds, , note] = this.index.notes.find(([, , each]) => each.note === kind) ?? [];
    return note && { ...note, seconds: microseconds / 1e6 };
  }

  // A story's clock starts when the subject is ready, so ours does too.
  readVerdict() {
    const [begin, end] = ["begin", "verdict"].map((kind) => this.findNote(kind));
    this.verdict = this.index.verdict ?? end?.verdict;
    this.origin = begin?.seconds ?? (end ? end.seconds - end.verdict.seconds : 0);
  }

  timeOf(microseconds) {
    return microseconds / 1e6 - this.origin;
  }

  // An id that is taken, as by an event that was delivered twice, gets a number.
  add(item) {
    if (this.byId.has(item.id)) {
      const count = (this.repeatedIds.get(item.id) ?? 1) + 1;
      this.repeatedIds.set(item.id, count);
      item.id = `${item.id}.${count}`;
    }
    this.byId.set(item.id, item);
    this.items.push(item);
    return item;
  }

  readNotes() {
    const { notes } = this.index;
    const losses = new LossReader(this);
    const readers = noteReaders(
      [new TrafficReader(this), ["request", "answer", "author", "delivery", "listed", "broken"]],
      [new HarnessReader(this), ["seed", "fault", "step", "start", "exit"]],
      [losses, ["problem", "recovered"]],
    );
    for (const [number, [microseconds, arrivals, note]] of notes.entries()) {
      const time = this.timeOf(microseconds);
      const item = readers.get(note.note)?.(note, time);
      const order = arrivals - 1 + (number + 1) / (notes.length + 1);
      if (item) this.add(Object.assign(item, { time, order }));
    }
    losses.finish();
  }

  addEnd() {
    const { isClosed, hasWriter } = this.index;
    let text = "the tape ends";
    if (!isClosed) text = hasWriter ? "the tape is still being written" : "the tape breaks off";
    const where = { lane: this.truthLane, time: this.last, order: Infinity };
    const isRoutine = isClosed && this.isRun;
    this.add({ id: "end", ...where, text, label: text, tone: "faint", remark: "", isRoutine });
  }

  findLanes() {
    const used = new Set(this.items.map((item) => item.lane));
    const ofClients = this.clients.all.flatMap((client) => [client.shown, client.requests]);
    const lanes = distinct([this.lossLane, this.harnessLane, this.truthLane, ...ofClients]);
    return lanes.filter((lane) => used.has(lane));
  }
}
