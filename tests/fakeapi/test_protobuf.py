"""Protobuf must mean what JSON means, to the fake and to the real server."""

import json
import random
import struct
from base64 import b64encode
from functools import partial
from urllib.request import urlopen

import pytest

from harness import (
    DEFINITIONS,
    MAPS,
    NODES,
    PODS,
    PROTOBUF,
    configmap,
    container,
    definition,
    make_tape,
    manifest,
    node,
    pod,
    version_of,
)
from lib import apitables
from lib.client import wait_for
from lib.releases import NEWEST, minor

AS_PROTOBUF = {"Accept": PROTOBUF}
IN_PROTOBUF = {"Content-Type": PROTOBUF}

SCHEMA = {
    "type": "object",
    "properties": {
        "list": {"type": "array", "items": {"type": "number", "maximum": 1.5, "default": 1}},
        "map": {"type": "object", "additionalProperties": {"type": "string", "enum": ["a"]}},
        "free": {"type": "object", "additionalProperties": True},
    },
}
PROBES = {
    "readinessProbe": {"httpGet": {"port": 80}},
    "livenessProbe": {"tcpSocket": {"port": "web"}},
}
SAMPLES = {
    PODS: pod(
        "proto",
        containers=[container("250m", **PROBES)],
        volumes=[{"name": "v", "configMap": {"name": "c", "optional": False}}],
        securityContext={"supplementalGroups": [1, 2]},
    ),
    "/api/v1/namespaces/default/secrets": manifest("Secret", "proto", data={"b": "AP8="}),
    MAPS: manifest("ConfigMap", "proto", data={"text": 'é\n"\U0001f600', "long": "x" * 20000}),
    "/apis/apps/v1/namespaces/default/controllerrevisions": manifest(
        "ControllerRevision", "proto", "apps/v1", data={"any": [1, None]}, revision=1 << 40
    ),
    "/apis/coordination.k8s.io/v1/namespaces/default/leases": manifest(
        "Lease",
        "proto",
        "coordination.k8s.io/v1",
        spec={"renewTime": "1969-01-01T00:00:00.000001Z"},
    ),
    "/apis/scheduling.k8s.io/v1/priorityclasses": manifest(
        "PriorityClass", "proto", "scheduling.k8s.io/v1", value=-5
    ),
    NODES: node("proto"),
    DEFINITIONS: definition("protos", "Proto", schema=SCHEMA),
}


# Kinds that the real server converts from another's storage, and keys that are not the plural.
OTHER_VIEWS = {("events.k8s.io/v1", "Event"), ("autoscaling/v1", "HorizontalPodAutoscaler")}
KEYS = {
    "nodes": "minions",
    "services": "services/specs",
    "endpoints": "services/endpoints",
    "replicationcontrollers": "controllers",
    "ingresses": "ingress",
    "apiservices": "apiregistration.k8s.io/apiservices",
}


def as_creation(client, path, sample):
    """The client's protobuf for the sample as it would store it, fit to be created again."""
    answer = client.send("POST", f"{path}?dryRun=All", sample, AS_PROTOBUF)
    assert (answer.code, answer.headers["Content-Type"]) == (201, PROTOBUF), answer.body
    return answer.body


def content(answer):
    assert answer.code == 201, answer.body
    return {key: value for key, value in answer.json.items() if key != "metadata"}


@pytest.mark.parametrize("path", SAMPLES)
@pytest.mark.xdist_group("oracle")
def test_each_server_reads_what_the_other_writes(oracle, fake, path):
    draft = f"{path}?dryRun=All"
    expected = content(oracle.send("POST", draft, SAMPLES[path]))
    for writer, reader in ((oracle, fake), (fake, oracle)):
        wire = as_creation(writer, path, SAMPLES[path])
        assert content(reader.send("POST", draft, wire, IN_PROTOBUF)) == expected


def full_value(types, spelling):
    """A value with every field set."""
    if spelling.startswith("[]"):
        return [full_value(types, spelling[2:])]
    if spelling.startswith("{}"):
        return {"key": full_value(types, spelling[2:])}
    scalars = {
        "string": "s",
        "bool": True,
        "int32": -7,
        "int64": 1 << 40,
        "double": 0.25,
        "bytes": "AP8=",
        "time": "2001-02-03T04:05:06Z",
        "microtime": "2001-02-03T04:05:06.000007Z",
        "quantity": "5Mi",
        "intorstring": "web",
        "raw": {"a": [1]},
        "strings": ["s"],
    }
    spelling = spelling.lstrip("*")
    if spelling in scalars:
        return scalars[spelling]
    value = {}
    for name, _, inner, *flags in types[spelling]:
        if "inline" in flags:
            value |= full_value(types, inner)
        elif name != "metadata":
            value[name] = full_value(types, inner)
    return value


def full_objects():
    """Each stored kind of the newest release, by its path and its key in etcd."""
    usual = minor(NEWEST)
    types = {name: [*map(str.split, lines)] for name, lines in apitables.types_of(usual).items()}
    for _, version, plural, kind, type_, scope, *options in (
        line.split() for line in apitables.lines_of("resources.txt", usual) if "verbs=" in line
    ):
        if "watch" not in options[0] or (version, kind) in OTHER_VIEWS:
            continue
        # The first has no end, and a tape blanks the second. Both are among the samples above.
        if kind in ("CustomResourceDefinition", "Secret"):
            continue
        sample = manifest(kind, "v1.full", version, **full_value(types, type_))
        if kind == "Service":  # any other sheds some fields
            sample["spec"] |= {
                "type": "LoadBalancer",
                "sessionAffinity": "ClientIP",
                "externalTrafficPolicy": "Local",
            }
        root, folder = "/api/v1" if version == "v1" else f"/apis/{version}", ""
        if scope == "namespaced":
            root, folder = f"{root}/namespaces/default", "default/"
            sample["metadata"]["namespace"] = "default"
        yield (
            f"{root}/{plural}/v1.full",
            f"/registry/{KEYS.get(plural, plural)}/{folder}v1.full",
            sample,
        )


def put_in_etcd(cluster, key, value):
    entry = {"key": b64encode(key.encode()).decode(), "value": b64encode(value).decode()}
    urlopen(f"{cluster.etcd_url}/v3/kv/put", json.dumps(entry).encode()).close()


def lost(given, kept, path=""):
    """The paths in `given` whose values `kept` lacks."""
    if isinstance(given, dict) and isinstance(kept, dict):
        return [p for key in given for p in lost(given[key], kept.get(key), f"{path}.{key}")]
    if isinstance(given, list) and kept:
        return lost(given[0], kept[0], path)
    return [] if given == kept else [path]


def in_both(client, path):
    """JSON and protobuf, unless one of the server's own controllers wrote between the two."""
    first, wire = client.get(path), client.send("GET", path, headers=AS_PROTOBUF).body
    return (first, wire) if client.get(path) == first else None


def test_every_field_of_every_kind_survives_both_ways(cluster, start, tmp_path):
    """Made-up values pass no validation. So the real server finds our protobuf in its etcd, and
    its own comes back to us as an update that must lose nothing."""
    objects = [
        o for o in full_objects() if cluster.send("GET", o[0].rpartition("/")[0]).code == 200
    ]
    assert len(objects) > 50

    def holding(name, things):
        return start("replay", make_tape(tmp_path / name, things)).client()

    writer, theirs, wires = holding("ours", [sample for _, _, sample in objects]), {}, {}
    for path, key, sample in objects:
        put_in_etcd(cluster, key, writer.send("GET", path, headers=AS_PROTOBUF).body)
        theirs[path], wires[path] = wait_for("a quiet moment", partial(in_both, cluster, path))
        assert not lost(sample, theirs[path]), path

    reader = holding("theirs", theirs.values())
    for path, thing in theirs.items():
        # The resourceVersion, field 6 of the metadata, becomes ours and keeps its length.
        version = thing.pop("metadata")["resourceVersion"]
        head, ours = bytes([0x32, len(version)]), version_of(reader, path).zfill(len(version))
        wire = wires[path].replace(head + version.encode(), head + ours.encode(), 1)
        for part in ["", "/status"] if thing.get("status") else [""]:
            answer = reader.send("PUT", f"{path}{part}?dryRun=All", wire, IN_PROTOBUF)
            assert not lost(thing, answer.json), answer.body


def test_a_watch_is_framed(fake):
    fake.call("POST", MAPS, configmap("c"))
    with fake.watch(f"{MAPS}?timeoutSeconds=1", AS_PROTOBUF) as watch:
        assert watch.response.headers["Content-Type"] == f"{PROTOBUF};stream=watch"
        stream = watch.response.read()
    assert struct.unpack(">I", stream[:4])[0] == len(stream) - 4
    assert stream[4:].startswith(b"\x0a\x05ADDED")
    assert stream.endswith(fake.send("GET", f"{MAPS}/c", headers=AS_PROTOBUF).body)


def test_damaged_bodies_are_refused_or_read(fake):
    generator = random.Random(1)
    codes = set()
    for path in (PODS, DEFINITIONS):
        wire = as_creation(fake, path, SAMPLES[path])
        for _ in range(400):
            damaged = bytearray(
                wire[: generator.choice([len(wire), generator.randrange(len(wire))]) + 1]
            )
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
            codes.add(fake.send("POST", f"{path}?dryRun=All", bytes(damaged), IN_PROTOBUF).code)
    assert {201, 400} <= codes <= {201, 400, 403, 422, 500}
