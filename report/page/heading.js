// The page's heading: what it is about, how that ended, and what the tape leaves out.

import { wasAlreadyThere } from "./changes.js";
import { formatSeconds } from "./clock.js";
import { byId, element, linkTo, paragraph, setChildren } from "./dom.js";
import { counted, enumerate } from "./plain.js";

const SOURCES = new Map([
  ["record", "a recording"],
  ["import", "an import"],
  ["run", "a saved run"],
]);

// By its command if kubetape started it, and by its User-Agent where that says more.
function describeSubject({ program, clients }) {
  const products = [...(clients.all.find((client) => client.isSubject)?.products ?? [])];
  const agents = enumerate(products, 2);
  if (!program || products.some((product) => product.split("/")[0] === program)) return agents;
  return agents ? `${program} (${agents})` : program;
}

function describeLength({ verdict, first, last }) {
  if (!verdict) return formatSeconds(last - first, 1);
  const skipped = verdict.seconds - (verdict.wallSeconds ?? verdict.seconds);
  const length = formatSeconds(verdict.seconds, 1);
  return skipped >= 0.05
    ? `${length}, of which ${formatSeconds(skipped, 1)} were idle and skipped`
    : length;
}

function listFacts(model) {
  const { index, seed, changes, clock, first } = model;
  const { header } = index;
  const subject = describeSubject(model);
  const starting = changes.filter(wasAlreadyThere).length;
  return [
    subject && element("b", "", `subject: ${subject}`),
    header.proxy ? "a run through a proxy" : !model.verdict && SOURCES.get(header.source),
    clock.formatFully(first).replace(/\.\d+/, ""),
    describeLength(model),
    `${counted(starting, "object")} at the start, then ${counted(changes.length - starting, "change")}`,
    ...["gap", "problem"].map((kind) => {
      const { length } = model.losses.filter((loss) => loss.kind === kind);
      return length > 0 && element("b", "late", counted(length, kind));
    }),
    header.kubernetes && `Kubernetes ${header.kubernetes}`,
    seed && `seed ${seed}`,
  ].filter(Boolean);
}

function listCaveats({ index, verdict }) {
  const { header, isClosed, hasWriter, isFolded } = index;
  const why = hasWriter
    ? "it was still being written"
    : "its writer was killed, or could not write";
  return [
    verdict?.reason,
    verdict?.outOfContract && "Out of contract: a fault did what no real apiserver does.",
    !isClosed && `This tape is cut short: ${why}.`,
    header.cut && "This tape was cut from another.",
    isFolded && "Earlier events were folded into the starting state.",
    header.filter && `It has only ${header.filter}.`,
  ].filter(Boolean);
}

export function showHeading(model) {
  const { verdict, index, failures } = model;
  const name = verdict?.name ?? index.tape;
  document.title = `${name} · kubetape`;
  byId("name").textContent = name;
  byId("outcome").textContent = verdict?.outcome.toUpperCase() ?? "";
  byId("outcome").className = verdict?.outcome ?? "";
  setChildren(
    byId("facts"),
    listFacts(model).map((fact, number) => [number > 0 && " · ", fact]),
  );
  setChildren(
    byId("failures"),
    failures.map(({ check, message, item }) => paragraph("", linkTo(item, check), ` ${message}`)),
  );
  setChildren(
    byId("caveats"),
    listCaveats(model).map((text) => paragraph("late", text)),
  );
}
