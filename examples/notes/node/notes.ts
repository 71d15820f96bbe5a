// The notes controller, on @kubernetes/client-node. The library has informers, but no work queue
// and no leader election.

import { setTimeout as sleep } from "node:timers/promises";
import * as k8s from "@kubernetes/client-node";

interface Note extends k8s.KubernetesObject {
  metadata: k8s.V1ObjectMeta & { namespace: string; name: string; uid: string };
  spec: { text: string };
  status?: { observedGeneration?: number };
}

const NOTES = { group: "example.com", version: "v1", plural: "notes" };
const FINALIZER = "example.com/board";
const RETRY_MILLISECONDS = 1000;
const MERGE = k8s.setHeaderOptions("Content-Type", k8s.PatchStrategy.MergePatch);
const APPLY = k8s.setHeaderOptions("Content-Type", k8s.PatchStrategy.ServerSideApply);

const config = new k8s.KubeConfig();
config.loadFromDefault();
const core = config.makeApiClient(k8s.CoreV1Api);
const custom = config.makeApiClient(k8s.CustomObjectsApi);
const notes = k8s.makeInformer<Note>(config, "/apis/example.com/v1/notes", () =>
  custom.listCustomObjectForAllNamespaces({ ...NOTES, resourcePlural: NOTES.plural }),
);
const maps = k8s.makeInformer(config, "/api/v1/configmaps", () =>
  core.listConfigMapForAllNamespaces(),
);

/** Writes the note's line on the board, or removes it. */
async function setLine({ metadata: { namespace, name } }: Note, text: string | null) {
  const body = { data: { [name]: text } };
  await core.patchNamespacedConfigMap({ namespace, name: "board", body }, MERGE);
}

/** The version makes it fail if somebody else has changed the list. */
async function setFinalizers(note: Note, finalizers: string[]) {
  const { namespace, name, resourceVersion } = note.metadata;
  const body = { metadata: { resourceVersion, finalizers } };
  await custom.patchNamespacedCustomObject({ ...NOTES, namespace, name, body }, MERGE);
}

async function writeChild({ metadata: { namespace, name, uid }, spec }: Note) {
  const owner = { apiVersion: "example.com/v1", kind: "Note", name, uid, controller: true };
  const metadata = { namespace, name: `note-${name}`, ownerReferences: [owner] };
  const body = { apiVersion: "v1", kind: "ConfigMap", metadata, data: { text: spec.text } };
  await core.patchNamespacedConfigMap(
    { namespace, name: metadata.name, body, fieldManager: "notes", force: true },
    APPLY,
  );
}

async function publish(note: Note) {
  const { namespace, name, generation, finalizers = [] } = note.metadata;
  if (!finalizers.includes(FINALIZER)) {
    await setFinalizers(note, [...finalizers, FINALIZER]);
  }
  await writeChild(note);
  await setLine(note, note.spec.text);
  if (note.status?.observedGeneration !== generation) {
    const body = { status: { observedGeneration: generation } };
    await custom.patchNamespacedCustomObjectStatus({ ...NOTES, namespace, name, body }, MERGE);
  }
}

function ignoreNotFound(error: unknown) {
  if (!(error instanceof k8s.ApiException && error.code === 404)) {
    throw error;
  }
}

async function withdraw(note: Note) {
  const { finalizers = [] } = note.metadata;
  if (finalizers.includes(FINALIZER)) {
    await setLine(note, null).catch(ignoreNotFound);
    const others = finalizers.filter((finalizer) => finalizer !== FINALIZER);
    await setFinalizers(note, others).catch(ignoreNotFound);
  }
}

const queued = new Set<string>();
let work = Promise.resolve();

/** Notes are reconciled one at a time, each as the informer has it when its turn comes. */
function enqueue(namespace: string, name: string) {
  const key = `${namespace}/${name}`;
  if (queued.has(key)) {
    return;
  }
  queued.add(key);
  work = work.then(async () => {
    queued.delete(key);
    const note = notes.get(name, namespace);
    try {
      if (note) {
        await (note.metadata.deletionTimestamp ? withdraw(note) : publish(note));
      }
    } catch (error) {
      console.error(`${key}: ${error}`);
      setTimeout(enqueue, RETRY_MILLISECONDS, namespace, name);
    }
  });
}

notes.on("change", ({ metadata }) => enqueue(metadata.namespace, metadata.name));
maps.on("change", ({ metadata }) => {
  const owner = metadata?.ownerReferences?.find((reference) => reference.kind === "Note");
  if (owner && metadata?.namespace) {
    enqueue(metadata.namespace, owner.name);
  }
});

for (const informer of [notes, maps]) {
  // An informer stops at any error but a 410, and must be started again.
  informer.on("error", async (error) => {
    console.error(`${error}`);
    await sleep(RETRY_MILLISECONDS);
    await informer.start();
  });
  await informer.start();
}
