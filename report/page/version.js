// One version of an object: who knew of it, what it changed, and all of it.

import { DELETED, wasAlreadyThere } from "./changes.js";
import { compareTrees } from "./difference.js";
import { element, foldable, linkTo, paragraph, table, tableRow } from "./dom.js";
import { parseTree, printTree, treeAt } from "./json.js";
import { describeKnowledge } from "./knowledge.js";
import { describeStretch } from "./stories.js";

const UNCHANGED =
  "Only its resourceVersion differs here. The page leaves out managedFields, and a tape what it redacts.";

// It may be broken before each of its steps.
const breakable = (path) => path.split(/(?=[.[])/).map((step) => [element("wbr"), step]);

function differenceTable(before, after) {
  const rows = [...compareTrees(before, after)]
    .filter(({ path }) => path !== "metadata.resourceVersion")
    .map((field) =>
      tableRow(breakable(field.path), [
        field.before !== undefined && element("div", "deleted", `− ${field.before}`),
        field.after !== undefined && element("div", "added", `+ ${field.after}`),
      ]),
    );
  return rows.length ? table("code fields", [], rows) : paragraph("faint", UNCHANGED);
}

function describeFinding({ clock }, { foundAfter, previous }) {
  const from = Math.max(foundAfter.from, previous?.time ?? -Infinity);
  const link = linkTo(foundAfter.loss.item, "a gap");
  const stretch = describeStretch(clock, { ...foundAfter, from });
  return paragraph(
    "late",
    "A list found this after ",
    link,
    `. It happened at some time ${stretch}, maybe in several steps.`,
  );
}

export async function describeVersion(model, change) {
  const { previous, next, type, foundAfter } = change;
  const treeOf = async (version) => parseTree(await model.archive.jsonOf(version));
  const before = previous && previous.type !== DELETED ? await treeOf(previous) : undefined;
  // Of a deletion that was missed, the tape has only the name.
  const isStub = type === DELETED && foundAfter && before;
  const tree = isStub ? before : await treeOf(change);
  const version = treeAt(tree, "metadata", "resourceVersion")?.replaceAll('"', "");
  const facts = [
    version && !isStub && `Version ${version}`,
    previous && linkTo(previous, "‹ previous version"),
    next && linkTo(next, "next version ›"),
  ].filter(Boolean);
  const showsFields = before && type !== DELETED && !wasAlreadyThere(change);
  const title = type === DELETED ? "The object, as it was last seen" : "The whole object";
  const whole = element("pre", "code", printTree(tree));
  return [
    foundAfter && describeFinding(model, change),
    describeKnowledge(model, change),
    paragraph(
      "faint",
      facts.map((fact, number) => [number > 0 && " · ", fact]),
    ),
    showsFields && differenceTable(before, tree),
    foldable("object", !showsFields, title, whole),
  ];
}
