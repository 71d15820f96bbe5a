// Who sent a request: the subject, a companion, a bystander, or the server to a webhook.

import { ensure } from "./plain.js";

// Any others share two lanes.
const BYSTANDERS_WITH_LANES = 4;

const lanesOf = (name) => ({
  shown: { name: `shown to ${name}`, isShown: true },
  requests: { name: `requests of ${name}` },
});

// "kubectl/v1.34.3 (linux/amd64)" gives "kubectl/v1.34.3".
const productOf = (agent) => agent.split(" ")[0];

export class Clients {
  byName = new Map();
  sharedLanes = lanesOf("other clients");
  bystanders = 0;

  // A run that neither judges nor starts a subject has none, whatever its server presumed.
  constructor({ isJudged, startsSubject }) {
    Object.assign(this, { isJudged, startsSubject });
  }

  named(name, brief, makeLanes = () => lanesOf(name)) {
    return ensure(this.byName, name, () => ({
      name,
      brief,
      ...makeLanes(),
      products: new Set(),
      // Its lists and watches that were answered; and the lists again, as it was shown them.
      followings: [],
      lists: [],
      hasRead: new Set(),
      newest: 0,
    }));
  }

  get subject() {
    return Object.assign(this.named("the subject", "subject"), { isSubject: true });
  }

  get all() {
    return [...this.byName.values()].sort((a, b) => !!b.isSubject - !!a.isSubject);
  }

  find({ author, client, presumed, webhook }) {
    if (webhook || author === "server") {
      return this.named("the server", "webhook", () => ({
        requests: { name: "calls to webhooks" },
      }));
    }
    if (author === "subject" && (this.isJudged || (this.startsSubject && !presumed))) {
      return this.subject;
    }
    const program = productOf(client).split("/")[0] || "a client";
    if (author === "companion") return this.named(`companion ${program}`, program);
    return this.named(program, program, () =>
      this.bystanders++ < BYSTANDERS_WITH_LANES ? lanesOf(program) : this.sharedLanes,
    );
  }

  // The sender of a note's request.
  of(note) {
    const client = this.find(note);
    if (note.client) client.products.add(productOf(note.client));
    return client;
  }
}
