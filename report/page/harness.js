// What kubetape itself did in a saved run: its faults, a scenario's steps, and the programs.

import { isCanary } from "./changes.js";

// Each method reads the note of its name, and gives the item that this adds, if any.
export class HarnessReader {
  constructor(model) {
    this.model = model;
  }

  seed(note) {
    this.model.seed = note.seed;
  }

  fault(note) {
    const { model } = this;
    const cause = model.byId.get(`request-${note.request}`);
    const change = model.versions.get(note.revision);
    // Without either, a target such as "nodes/a" or "ADDED pods/p" is all that names the object.
    const [, resource, name = ""] = note.target.match(/([^ /]+)\/([^ /]+)/) ?? [];
    const fault = {
      id: note.firing ? `fault-${note.id}-${note.firing}` : "fault",
      lane: model.harnessLane,
      who: "fault",
      text: note.fault,
      label: note.fault,
      tone: "fault",
      remark: note.target,
      isRoutine: isCanary(name),
      resource: cause?.resource ?? resource,
      name: cause?.name ?? name,
      key: cause?.key,
      target: note.target,
      object: change?.object ?? cause?.object,
      change,
      cause,
    };
    if (change) change.effects = [...(change.effects ?? []), fault];
    cause?.effects.push(fault);
    return fault;
  }

  step(note) {
    const text = note.word ? `${note.step}: ${note.word}` : note.step;
    return {
      id: `step-${note.number}`,
      lane: this.model.harnessLane,
      who: `step ${note.number}`,
      label: text,
      tone: "faint",
      remark: `line ${note.line}`,
      text,
    };
  }

  process({ author, program, how }) {
    const isSubject = author === "subject";
    const text = `${isSubject ? "the subject" : `the companion ${program}`} ${how}`;
    return {
      lane: this.model.harnessLane,
      who: author,
      label: text,
      remark: program,
      text,
      isSubject,
    };
  }

  start(note) {
    const item = { ...this.process(note), id: "start", tone: "ink" };
    // Only a start that follows a crash is news.
    item.isRoutine = !item.isSubject || !this.model.program;
    if (item.isSubject) this.model.program = note.program;
    return item;
  }

  exit(note) {
    const item = { ...this.process(note), tone: "deleted", isExit: true };
    return { ...item, id: item.isSubject ? "exit" : "companion-exit" };
  }
}
