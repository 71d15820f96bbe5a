"""Starting a recorder, and reading its tape, which may still be being written."""

import contextlib
import http.client
import json
import re

import yaml

from harness import brief, exported, kubetape


def record(start, client, *arguments, **options):
    running = start(
        "record", "-o", "t.tape", "--kubeconfig", client.kubeconfig, *arguments, **options
    )
    running.says("kubetape: recording")
    return running


def holds(kind, name):
    return lambda: (kind, name) in map(brief, exported("t.tape"))


def info(tape="t.tape"):
    return json.loads(kubetape("tape", "info", tape, "--json").stdout)


def reasons():
    return [(gap["resource"], gap["reason"]) for gap in info()["missed"]]


def events(tape="t.tape"):
    lines = exported(tape)
    start = info(tape)["start"]
    return [brief(line) for line in lines if line["time"] != start]


def by_name(objects):
    """Without kind and version, which the items of a list lack."""
    return {
        thing["metadata"]["name"]: {
            k: v for k, v in thing.items() if k not in ("kind", "apiVersion")
        }
        for thing in objects
    }


def state(*choice, tape="t.tape", at="end"):
    text = kubetape("tape", "export", tape, "--at", at, *choice).stdout
    return by_name(yaml.load_all(text, yaml.CSafeLoader))


def metrics(recorder):
    address = re.search(r"metrics at http://(\S+)/metrics", recorder.stderr)[1]
    with contextlib.closing(http.client.HTTPConnection(address, timeout=60)) as connection:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
    pairs = (line.rpartition(" ") for line in lines if not line.startswith("#"))
    return {name.removeprefix("kubetape_recorder_"): float(value) for name, _, value in pairs}
