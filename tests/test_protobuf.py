"""Protobuf must mean what JSON means, to the fake and to the real server."""

import random
import struct

import pytest

from harness import (
    DEFINITIONS,
    MAPS,
    NODES,
    PODS,
    PROTOBUF,
    ROOT,
    configmap,
    container,
    definition,
    manifest,
    node,
    pod,
)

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


def as_creation(client, path, sample):
    """The client's protobuf for the sample as it would store it, fit to be created again."""
    answer = client.send("POST", f"{path}?dryRun=All", sample, AS_PROTOBUF)
    assert (answer.code, answer.headers["Content-Type"]) == (201, PROTOBUF), answer.body
    return answer.body


def content(answer):
    assert answer.code == 201, answer.body
    return {key: value for key, value in answer.json.items() if key != "metadata"}


@pytest.mark.parametrize("path", SAMPLES)
def test_each_server_reads_what_the_other_writes(oracle, fake, path):
    draft = f"{path}?dryRun=All"
    expected = content(oracle.send("POST", draft, SAMPLES[path]))
    for writer, reader in ((oracle, fake), (fake, oracle)):
        wire = as_creation(writer, path, SAMPLES[path])
        assert content(reader.send("POST", draft, wire, IN_PROTOBUF)) == expected


def read_table(name):
    lines = (ROOT / "fixtures/api" / name).read_text().splitlines()[1:]
    return [line.split()[1:] for line in lines if line.split()[0].endswith("34")]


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


def test_every_field_of_every_kind_survives_both_ways(fake):
    types = {}
    for words in read_table("types.txt"):
        if words[0] == "type" and len(words) == 2:
            fields = types[words[1]] = []
        else:
            fields.append(words)
    tried = 0
    for _, version, plural, kind, type_, scope, *options in (
        w for w in read_table("resources.txt") if w[0] == "resource"
    ):
        # These two refuse made-up values, and are among the samples above.
        if "watch" not in options[0] or kind in ("Pod", "CustomResourceDefinition"):
            continue
        root = "/api/v1" if version == "v1" else f"/apis/{version}"
        path = f"{root}{'/namespaces/default' if scope == 'namespaced' else ''}/{plural}"
        sample = manifest(kind, "full", version, **full_value(types, type_))
        expected = content(fake.send("POST", f"{path}?dryRun=All", sample))
        assert len(expected) > 2
        wire = as_creation(fake, path, sample)
        assert content(fake.send("POST", f"{path}?dryRun=All", wire, IN_PROTOBUF)) == expected, kind
        tried += 1
    assert tried > 75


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
