"""The controllers of examples/notes, one for each client library, under test, serve and proxy.

$KUBETAPE_LIBRARIES chooses the libraries, as tools/clients does.
"""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from differential.transcript import steady
from harness import DEFINITIONS, MAPS, Running, kubetape, manifest, real
from lib import notes, releases
from lib.client import Client, Json, wait_for
from lib.cluster import real_cluster
from live import CONTROL, start_proxy

CHOSEN = os.environ.get("KUBETAPE_LIBRARIES", "").split() or notes.USUAL
SCENARIOS = notes.NOTES / "scenarios"
NOTES = "/apis/example.com/v1/namespaces/default/notes"


def build(library: str, folder: Path) -> notes.Command:
    try:
        return notes.LIBRARIES[library].build(folder)
    except releases.UnavailableError as reason:
        pytest.skip(str(reason))


def verdicts(scenarios: Path, command: notes.Command, *options: object, code: int) -> list[Json]:
    run = kubetape("test", "--json", scenarios, *options, "--", *command, code=code, timeout=600)
    return json.loads(run.stdout)["results"]


@pytest.mark.parametrize(
    ("library", "clock"),
    [
        (name, clock)
        for name in CHOSEN
        for clock in (["real", "skip"] if name == "go" else ["real"])
    ],
)
def test_it_passes_every_scenario(library: str, clock: str, tmp_path: Path) -> None:
    command = build(library, notes.copy(library, tmp_path))
    results = verdicts(SCENARIOS, command, "--clock", clock, "--jobs", 2, "--patience", 3, code=0)
    assert len(results) == len(list(SCENARIOS.iterdir()))
    idle = [f["fault"] for result in results for f in result["faults"] if not f["fired"]]
    assert idle == (["gap resource=configmaps optional=yes"] if library == "kopf" else [])


@dataclass
class Bug:
    file: str  # in examples/notes
    edits: dict[str, str]
    scenario: str
    complaint: str  # a pattern

    @property
    def library(self) -> str:
        return self.file.split("/")[0]


OWNS = "Owns(&corev1.ConfigMap{})"
BUGS = {
    "ignores-its-child": Bug("go/main.go", {f"{OWNS}.": ""}, "lifecycle", "note-a to be like"),
    "ignores-a-deletion-that-a-list-reveals": Bug(
        "go/main.go",
        {
            "import (": """import (
                "sigs.k8s.io/controller-runtime/pkg/event"
                "sigs.k8s.io/controller-runtime/pkg/predicate\"""",
            OWNS: f"""{OWNS}.WithEventFilter(predicate.Funcs{{
                DeleteFunc: func(e event.DeleteEvent) bool {{ return !e.DeleteStateUnknown }}}})""",
        },
        "gap",
        "note-edited to be like",
    ),
    "keeps-its-finalizer": Bug(
        "go/reconciler.go",
        {"return client.IgnoreNotFound(r.Update(ctx, note))": "return nil"},
        "disconnect",
        "deleted to be gone",
    ),
    "swallows-an-error": Bug(
        "go/reconciler.go",
        {"client.IgnoreNotFound(err) != nil": "false"},
        "status",
        r"note default/a\b|board to be like .*null",
    ),
    "cleans-up-only-what-it-remembers": Bug(
        "go/reconciler.go",
        {
            "type reconciler": "var known = map[string]bool{}\ntype reconciler",
            "child := ": "known[note.Name] = true\nchild := ",
            "if !controllerutil.Remove": "if !known[note.Name] || !controllerutil.Remove",
        },
        "restart",
        "deleted to be gone",
    ),
    "never-tries-again": Bug(
        "java/src/main/java/notes/NoteReconciler.java",
        {
            "@Workflow(": "@io.javaoperatorsdk.operator.processing.retry.GradualRetry("
            "maxAttempts = 0) @Workflow("
        },
        "status",
        "board to be like|observedGeneration",
    ),
    # The rest fall into the traps that docs/guides/libraries.md lists.
    "has-no-timer": Bug(
        "kopf/notes.py",
        {"@kopf.timer(NOTES, interval=3)": ""},
        "status",
        '"observedGeneration":2',
    ),
    "trusts-owns": Bug(
        "rust/src/main.rs",
        {"Action::requeue(Duration::from_secs(5))": "Action::await_change()"},
        "gap",
        "note-edited to be like",
    ),
    "leaves-an-informer-stopped": Bug(
        "node/notes.ts",
        {"await sleep(RETRY_MILLISECONDS);": "await sleep(RETRY_MILLISECONDS * 3600);"},
        "status",
        "b to be gone",
    ),
}


@pytest.mark.parametrize("name", [name for name, bug in BUGS.items() if bug.library in CHOSEN])
def test_a_scenario_fails_a_controller_that(name: str, tmp_path: Path) -> None:
    bug = BUGS[name]
    folder = notes.copy(bug.library, tmp_path)
    source = (tmp_path / bug.file).read_text()
    for right, wrong in bug.edits.items():
        assert source.count(right) == 1
        source = source.replace(right, wrong)
    (tmp_path / bug.file).write_text(source)
    [result] = verdicts(SCENARIOS / f"{bug.scenario}.yaml", build(bug.library, folder), code=1)
    [failure] = result["failures"]
    assert re.search(bug.complaint, failure["message"])


class Scene:
    """A controller behind a running kubetape. `truth` reaches the objects past every fault."""

    def __init__(self, running: Running, truth: Client | None = None) -> None:
        self.running = running
        self.control = running.client()
        self.truth = truth or self.control

    def ask(self, path: str) -> Json:
        assert self.running.process.poll() is None, self.running.stderr
        return self.control.get(f"{CONTROL}/{path}")

    def add(self, fault: str) -> int:
        return self.control.call("POST", f"{CONTROL}/faults", {"fault": fault})["id"]

    def end_once_fired(self, fault: int) -> None:
        wait_for("the fault", lambda: self.ask(f"faults/{fault}")["fired"])
        self.control.call("DELETE", f"{CONTROL}/faults/{fault}")

    def await_watch(self) -> None:
        def watched() -> list[str]:
            clients = self.ask("clients")["clients"]
            return [watch["resource"] for client in clients for watch in client["watches"]]

        wait_for("a watch of notes", lambda: any("notes" in name for name in watched()))

    def objects(self) -> list[Json]:
        """What a server and a controller have made of a note, but for times, UIDs and versions."""
        paths = (f"{NOTES}/a", f"{MAPS}/note-a", f"{MAPS}/board")
        return [steady(self.truth.send("GET", path).json) for path in paths]

    def await_text(self, text: str) -> None:
        def is_published() -> bool:
            note, child, board = self.objects()
            observed = note.get("status", {}).get("observedGeneration")
            has_text = (child.get("data"), board.get("data")) == ({"text": text}, {"a": text})
            return has_text and observed == note["metadata"]["generation"]

        wait_for(f"the note to say {text!r}", is_published)

    def outlast(self, fault: str) -> None:
        self.await_watch()
        number = self.add(fault)
        self.truth.call("PATCH", f"{NOTES}/a", {"spec": {"text": fault}})
        self.end_once_fired(number)
        self.await_text(fault)

    def ways_of_listing(self) -> set[str]:
        return {
            request["verb"]
            for request in self.ask("requests")["requests"]
            if request["verb"] == "list" or "sendInitialEvents=true" in request["path"]
            if request["subject"]
        }

    def refusals(self) -> set[tuple[str, str, int]]:
        """Those of the server's own. A race may bring a 404 or a 409 to any controller, and a real
        server answers 429 while it fills the cache of a new resource."""
        return {
            (request["verb"], request["resource"], request["code"])
            for request in self.ask("requests")["requests"]
            if request.get("code", 0) >= 400 and request["code"] not in (404, 409, 429)
            if "fault" not in request
        }


@pytest.fixture
def upstream(library: str, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Client]:
    """A real apiserver. With Debian 12's etcd, it streams lists only if it has no watch cache."""
    real(releases.NEWEST, "kube-apiserver")
    flags = ["--watch-cache=false"] if library == "go" else []
    with real_cluster(releases.NEWEST, tmp_path_factory.mktemp("cluster"), *flags) as cluster:
        install(cluster)
        yield cluster


def install(cluster: Client) -> None:
    paths = {
        "CustomResourceDefinition": DEFINITIONS,
        "ConfigMap": MAPS,
        "ClusterKopfPeering": "/apis/kopf.dev/v1/clusterkopfpeerings",
    }
    for thing in yaml.safe_load_all(notes.MANIFESTS.read_text()):
        path = paths[thing["kind"]]
        wait_for(path, lambda path=path: cluster.send("GET", path).code == 200)
        cluster.call("POST", path, thing)


@pytest.mark.parametrize("library", CHOSEN)
def test_it_outlasts_faults_alike_on_the_fake_and_on_a_real_server(
    library: str, upstream: Client, start: Callable[..., Running], tmp_path: Path
) -> None:
    command = build(library, notes.copy(library, tmp_path))
    served = Scene(start("serve", "--load", notes.MANIFESTS, "--", *command))
    proxied = Scene(start_proxy(start, upstream, "--", *command), upstream)
    scenes = (served, proxied)
    for scene in scenes:
        scene.truth.call("POST", NOTES, manifest("Note", "a", "example.com/v1", spec={"text": "a"}))
        scene.await_text("a")
        scene.outlast("gap resource=notes")
        scene.outlast("disconnect")
        scene.outlast("status code=500 verb=patch name=board count=1")
    for scene in scenes:
        scene.end_once_fired(scene.add("restart"))
        scene.truth.call("PATCH", f"{NOTES}/a", {"spec": {"text": "last"}})
        scene.truth.call("DELETE", f"{MAPS}/note-a")
    for scene in scenes:
        scene.await_text("last")

    with contextlib.suppress(TimeoutError):
        wait_for("the last writes", lambda: served.objects() == proxied.objects())
    assert served.objects() == proxied.objects()

    for scene in scenes:
        scene.truth.call("DELETE", f"{NOTES}/a")
        wait_for("the deletion", lambda scene=scene: not scene.truth.get(NOTES)["items"])
        assert "data" not in scene.truth.get(f"{MAPS}/board")
    assert served.refusals() == proxied.refusals()
    if library == "go":
        # When a streaming list fails, client-go quietly falls back on a plain one.
        assert [scene.ways_of_listing() for scene in scenes] == [{"watch"}, {"watch"}]
