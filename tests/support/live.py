"""A running server that a test steers, with or without a real cluster behind it."""

import contextlib
import json
import secrets

from harness import configmap, kubetape, manifest, version_of
from lib.client import Client

CONTROL = "/kubetape/v1"


def unique(stem):
    return f"{stem}-{secrets.token_hex(3)}"


class Live:
    """`client` is the one that faults are aimed at. `truth` sees the objects as they are."""

    def __init__(self, running, upstream=None):
        self.running = running
        self.client = running.client("victim")
        self.other = Client(self.client.kubeconfig, "bystander")
        self.truth = upstream or Client(self.client.kubeconfig, "test")
        self.namespace = unique("live")
        self.truth.call("POST", "/api/v1/namespaces", manifest("Namespace", self.namespace))
        self.maps, self.pods = self.path("configmaps"), self.path("pods")

    def path(self, plural):
        return f"/api/v1/namespaces/{self.namespace}/{plural}"

    def run(self, *words, code=0):
        return kubetape(*words, "--kubeconfig", self.client.kubeconfig, code=code)

    def ask(self, *words):
        return json.loads(self.run(*words, "--json").stdout)

    def control(self, method, path, body=None):
        return self.other.call(method, f"{CONTROL}/{path}", body)

    def add(self, fault):
        return self.control("POST", "faults", {"fault": fault})["id"]

    def fault(self, number):
        return self.control("GET", f"faults/{number}")

    def remove(self, number):
        self.control("DELETE", f"faults/{number}")

    def configmap(self, name, **metadata):
        return configmap(name, namespace=self.namespace, **metadata)

    def create(self, letters):
        for name in letters:
            self.truth.call("POST", self.maps, self.configmap(name))

    def from_now(self, path):
        return f"{path}{'&' if '?' in path else '?'}resourceVersion={version_of(self.truth, path)}"

    @contextlib.contextmanager
    def watches(self, path=None):
        """The victim's and the bystander's."""
        path = self.from_now(path or self.maps)
        with self.client.watch(path) as first, self.other.watch(path) as second:
            yield first, second


def start_proxy(start, upstream, *arguments):
    return start("proxy", "--kubeconfig", upstream.kubeconfig, *arguments)
