"""Running kubetape, and the objects that many tests need."""

import json
import os
import signal
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from lib import releases
from lib.client import Client, wait_for

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KUBETAPE_BUILD", ROOT / "build-sanitize"))
KUBETAPE = BUILD / "kubetape"
SCHEDULER = BUILD / "reference-scheduler"
COLLECTOR = BUILD / "reference-collector"
CONTROLLER = BUILD / "reference-controller"

PODS = "/api/v1/namespaces/default/pods"
MAPS = "/api/v1/namespaces/default/configmaps"
NODES = "/api/v1/nodes"
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
PROTOBUF = "application/vnd.kubernetes.protobuf"
STREAMING = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true"

# A sanitizer's finding must not pass for one of our exit codes.
SANITIZER_FAILED = 99
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = f"exitcode={SANITIZER_FAILED}"


def real(release, program):
    try:
        return releases.binary(release, program)
    except releases.UnavailableError as reason:
        pytest.skip(f"NO REAL KUBERNETES: {reason}")


def kubetape(*arguments, code=0, timeout=240, **options):
    """Runs it to its end. With code=None any of our exit codes will do."""
    command = [KUBETAPE, *map(str, arguments)]
    run = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert run.returncode in ((0, 1, 2, 3) if code is None else (code,)), run.stdout + run.stderr
    return run


class Running:
    """A kubetape in the background."""

    def __init__(self, folder, *arguments, **options):
        folder.mkdir()
        self.folder = folder
        with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
            command = [KUBETAPE, *map(str, arguments)]
            self.process = subprocess.Popen(command, stdout=out, stderr=err, **options)

    @property
    def stdout(self):
        return (self.folder / "out").read_text()

    @property
    def stderr(self):
        return (self.folder / "err").read_text()

    def says(self, words):
        def has_said():
            has_exited = self.process.poll() is not None
            assert words in self.stderr or not has_exited, self.stderr
            return words in self.stderr

        wait_for(f"kubetape to say {words!r}", has_said)

    def ends(self, code=0):
        assert self.process.wait(120) == code, self.stdout + self.stderr

    def stop(self, code=0, how=signal.SIGINT):
        self.process.send_signal(how)
        self.ends(code)

    def client(self, agent="test-client"):
        self.says("serving")
        return Client(self.folder / "kubeconfig", agent)


def manifest(kind, name, api_version="v1", **members):
    metadata = {"name": name, **members.pop("metadata", {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **members}


def configmap(name, **metadata):
    return manifest("ConfigMap", name, metadata={"namespace": "default", **metadata})


def node(name, cpu="1", pods="110", **metadata):
    room = {"cpu": cpu, "memory": "16Gi", "pods": pods}
    status = {
        "capacity": room,
        "allocatable": room,
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    return manifest("Node", name, metadata=metadata, status=status)


def container(cpu, name="main", **more):
    return {"name": name, "image": "pause", "resources": {"requests": {"cpu": cpu}}, **more}


def pod(name, cpu="1", on=None, phase=None, metadata=None, **spec):
    spec = {"containers": [container(cpu)], "schedulerName": "default-scheduler", **spec}
    if on:
        spec["nodeName"] = on
    status = {"phase": phase or ("Running" if on else "Pending")}
    metadata = {"namespace": "default", **(metadata or {})}
    return manifest("Pod", name, metadata=metadata, spec=spec, status=status)


def definition(plural, kind, scope="Namespaced", schema=None, **version):
    schema = schema or {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": schema},
        **version,
    }
    spec = {
        "group": "example.com",
        "scope": scope,
        "names": {"plural": plural, "kind": kind},
        "versions": [version],
    }
    return manifest(
        "CustomResourceDefinition", f"{plural}.example.com", "apiextensions.k8s.io/v1", spec=spec
    )


def binding(name, target, **metadata):
    return manifest("Binding", name, metadata=metadata, target={"name": target})


def owner(owning, **more):
    metadata = owning["metadata"]
    uid = metadata.get("uid", f"uid-{metadata['name']}")
    return {
        "apiVersion": owning["apiVersion"],
        "kind": owning["kind"],
        "name": metadata["name"],
        "uid": uid,
        **more,
    }


def names(items):
    return [item["metadata"]["name"] for item in items]


def brief(event):
    return event["type"], event["object"]["metadata"].get("name")


def take(watch, count):
    return [brief(next(watch)) for _ in range(count)]


def version_of(client, path):
    return client.get(path)["metadata"]["resourceVersion"]


def make_tape(path, start, *events):
    """`events` are (seconds, type, object). An object without a UID gets one from its name.
    Values are kept, and not masked."""
    lines = []
    for seconds, kind, thing in [*((0, "ADDED", thing) for thing in start), *events]:
        metadata = {"uid": f"uid-{thing['metadata']['name']}", **thing["metadata"]}
        time = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
        lines.append(
            json.dumps(
                {"time": time.isoformat(), "type": kind, "object": {**thing, "metadata": metadata}}
            )
        )
    kubetape("tape", "import", "-", "-o", path, "--keep-values", "*", input="\n".join(lines))
    return path


def exported(tape):
    return [json.loads(line) for line in kubetape("tape", "export", tape).stdout.splitlines()]


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def audited(second, verb, body, code=200, **more):
    return {
        "auditID": str(second),
        "stage": "ResponseComplete",
        "stageTimestamp": f"2025-01-01T00:00:0{second}.000000Z",
        "verb": verb,
        "objectRef": {"apiVersion": "v1", "resource": "configmaps", "namespace": "default"},
        "responseStatus": {"code": code},
        "responseObject": body,
        **more,
    }
