// What a request is about, by its note.

import { shortName } from "./changes.js";

const NAMESPACE_SUBRESOURCES = new Set(["status", "finalize"]);
const SELECTORS = ["labelSelector", "fieldSelector"];

// "/api/v1/namespaces/default/pods/p/binding", or an extender's "/TOKEN/filter".
function readPath(path) {
  const parts = path.split("/").slice(1);
  let rest = [];
  if (parts[0] === "api" || parts[0] === "apis") rest = parts.slice(parts[0] === "api" ? 2 : 3);
  else if (parts.at(-1) === "filter") rest = ["extender", "", "filter"];
  const isWatch = rest[0] === "watch";
  if (isWatch) rest.shift();
  const isInside =
    rest[0] === "namespaces" && rest.length > 2 && !NAMESPACE_SUBRESOURCES.has(rest[2]);
  const [resource = "", name = "", subresource = ""] = isInside ? rest.slice(2) : rest;
  return { resource, name, subresource, namespace: isInside ? rest[1] : "", isWatch };
}

function readCall({ webhook, namespace = "", name = "", client }) {
  const key = [namespace, name].filter(Boolean).join("/");
  return {
    verb: "POST",
    resource: "webhook",
    action: `POST webhook/${webhook}`,
    text: `${webhook} ${key} by webhook ${client}`,
    label: `${webhook} ${shortName(name)}`,
    selectors: [],
    namespace,
    name,
    key,
  };
}

function describePlace({ namespace, name, verb }, lacksNamespace, isNamespaced) {
  if (lacksNamespace) return " with no namespace";
  if (namespace) return ` in ${namespace}`;
  return isNamespaced && !name && verb !== "POST" ? " in all namespaces" : "";
}

// `namespaced` has the resources that are known to be so. The `action` is as a story has it.
export function readTarget(note, namespaced) {
  if (note.webhook) return readCall(note);
  const [path] = note.path.split("?");
  const query = new URLSearchParams(note.path.slice(path.length));
  const named = readPath(path);
  if (named.resource === "bindings" && note.name) {
    Object.assign(named, { resource: "pods", subresource: "binding" });
  }
  const { resource, subresource } = named;
  const isWatch = named.isWatch || ["true", "1"].includes(query.get("watch"));
  const reading = isWatch ? "WATCH" : named.name ? "GET" : "LIST";
  const verb = note.method === "GET" && resource ? reading : note.method;
  const namespace = resource === "namespaces" ? "" : (note.namespace ?? named.namespace);
  const name = note.name ?? named.name;
  const isCreate = verb === "POST" && !named.name && !subresource;
  // The first release noted neither the name nor this.
  const lacksNamespace = note.name
    ? note.lacksNamespace
    : namespaced.has(resource) && !!name && !namespace;

  const actionOn = (word) => {
    const steps = [resource, !isCreate && word, subresource].filter(Boolean);
    return `${verb} ${resource ? steps.join("/") : path}`;
  };
  const wordsFor = (word) =>
    [actionOn(word), isCreate && word, note.node && `to ${note.node}`].filter(Boolean).join(" ");
  const place = describePlace({ namespace, name, verb }, lacksNamespace, namespaced.has(resource));
  return {
    action: actionOn(name),
    text: wordsFor(name) + (note.node && place ? "," : "") + place,
    label: note.node
      ? `bind ${shortName(name)} → ${shortName(note.node)}`
      : wordsFor(shortName(name)),
    key: name && [namespace, name].filter(Boolean).join("/"),
    node: note.node,
    selectors: SELECTORS.map((kind) => query.get(kind)).filter(Boolean),
    verb,
    resource,
    subresource,
    namespace,
    name,
    lacksNamespace,
  };
}
