"""What subjects make of a tape whose values are masked."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import pytest

import tapefile
from harness import MAPS, NODES, PODS, configmap, container, kubetape, manifest, names, node, real
from lib.client import Client, Json, wait_for
from lib.cluster import real_cluster, running
from lib.releases import NEWEST
from recording import record, state

APPS = "/apis/apps/v1/namespaces/default"
SECRET = "Planted<&>é2"
WORKLOADS = {"deployments": "Deployment", "statefulsets": "StatefulSet", "daemonsets": "DaemonSet"}


def workload(kind: str) -> Json:
    labels = {"app": kind.lower()}
    probe = {"exec": {"command": ["check", SECRET]}}
    env = [{"name": "A", "value": SECRET}]
    notes = {"db": f"postgres://me:{SECRET}@db/x?a=1&b=<", "check": json.dumps({"token": SECRET})}
    spec = {"containers": [container("10m", args=[SECRET], env=env, livenessProbe=probe)]}
    template = {"metadata": {"labels": labels, "annotations": notes}, "spec": spec}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    return manifest(kind, kind.lower(), "apps/v1", spec=spec)


def manager(client: Client, log: Path):
    controllers = "deployment,replicaset,statefulset,daemonset,garbagecollector"
    flags = [f"--controllers={controllers}", "--leader-elect=false", "--secure-port=0"]
    program = real(NEWEST, "kube-controller-manager")
    return running([program, f"--kubeconfig={client.kubeconfig}", *flags], log)


def revisions(client: Client) -> list[str]:
    paths = (f"{APPS}/replicasets", f"{APPS}/controllerrevisions")
    return [name for path in paths for name in names(client.get(path)["items"])]


def touch(client: Client, seconds: int) -> None:
    """Changes each workload outside its template, and waits until its controller has seen that."""
    for plural, kind in WORKLOADS.items():
        path = f"{APPS}/{plural}/{kind.lower()}"
        wanted = client.call("PATCH", path, {"spec": {"minReadySeconds": seconds}})["metadata"]
        wait_for(
            f"the controller of {plural}",
            lambda path=path, wanted=wanted: (
                client.get(path)["status"].get("observedGeneration", 0) >= wanted["generation"]
            ),
        )


@pytest.fixture
def apiserver(tmp_path: Path) -> Iterator[Client]:
    real(NEWEST, "kube-apiserver")
    folder = tmp_path / "cluster"
    folder.mkdir()
    flags = [f"--requestheader-client-ca-file={folder}/server.crt"]
    flags += ["--requestheader-username-headers=X-Remote-User", "--requestheader-allowed-names=a"]
    with real_cluster(NEWEST, folder, *flags) as cluster:
        yield cluster


def test_stock_controllers_take_a_masked_recording_for_the_cluster(start, apiserver, tmp_path):
    apiserver.call("POST", NODES, node("a"))
    for plural, kind in WORKLOADS.items():
        apiserver.call("POST", f"{APPS}/{plural}", workload(kind))
    with manager(apiserver, tmp_path / "recorded.log"):
        wait_for("a pod of each", lambda: len(apiserver.get(PODS)["items"]) == 3)
        record(start, apiserver).stop()
        # The workloads get their masks from a second recorder, and their revisions from the first.
        recorder = record(start, apiserver, "--append")
        touch(apiserver, 1)
        apiserver.call("POST", MAPS, configmap("last") | {"binaryData": {"a": "AAEC"}})
        wait_for("the last event", lambda: "last" in state("--resources", "configmaps"))
        recorder.stop()
    assert "Planted" not in json.dumps(tapefile.records("t.tape"))

    replay = start("replay", "t.tape", "--from", "end")
    fake = replay.client()
    pods = names(fake.get(PODS)["items"])
    with manager(fake, tmp_path / "replayed.log"):
        touch(fake, 2)
        assert revisions(fake) == revisions(apiserver)
        assert (len(revisions(fake)), names(fake.get(PODS)["items"])) == (3, pods)

    # With these flags a program reads the authorities that the apiserver keeps in a ConfigMap.
    own = ["--kubeconfig={kubeconfig}", "--authentication-kubeconfig={kubeconfig}"]
    own += ["--secure-port={port}", "--bind-address=127.0.0.1", "--cert-dir={folder}"]
    own += ["--leader-elect=false", "--authentication-tolerate-lookup-failure=false"]
    subjects = [
        ("scheduler", real(NEWEST, "kube-scheduler"), *own),
        ("gc", real(NEWEST, "kube-controller-manager")),
    ]
    for role, *command in subjects:
        kubetape("replay", "t.tape", "--speed", "max", "--as", role, "--", *command)

    masked = next(each for each in fake.get(PODS)["items"] if "deployment" in names([each])[0])
    apiserver.call("POST", f"{PODS}?dryRun=All", manifest("Pod", "valid", spec=masked["spec"]))
    binary = fake.get(f"{MAPS}/last")["binaryData"]
    again = apiserver.call("POST", MAPS, configmap("valid") | {"binaryData": binary})
    assert again["binaryData"] == binary != {"a": "AAEC"}


@pytest.mark.parametrize(
    ("path", "accept", "told"),
    [
        ("/masked", "", ["masked"]),
        ("", "", ["masked"]),
        ("?watch=1&timeoutSeconds=1", "", ["masked"]),
        ("/empty", "", []),
        ("", ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1", []),
    ],
)
def test_a_replay_says_when_its_subject_reads_a_masked_configmap(start, path, accept, told):
    maps = [configmap("masked") | {"data": {"a": "b"}}, configmap("empty")]
    kubetape("tape", "import", "-", "-o", "t.tape", input=json.dumps(maps))
    replay = start("replay", "t.tape")
    for _ in range(2):
        headers = {"Accept": f"application/json{accept}"}
        assert replay.client().send("GET", MAPS + path, None, headers).code == 200
    replay.stop()
    assert re.findall(r"read the masked ConfigMap default/(\w+)", replay.stderr) == told
    assert ("--keep-values ConfigMap:data" in replay.stderr) == bool(told)
