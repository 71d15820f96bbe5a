"""A field that the tables lack reaches a client in JSON, or it is named and spoils the run."""

import json
import struct
from collections.abc import Callable
from pathlib import Path

import pytest

import tapefile
import wire
from harness import (
    NODES,
    PODS,
    PROTOBUF,
    STREAMING,
    Running,
    container,
    kubetape,
    make_tape,
    manifest,
    node,
    pod,
    real,
)
from lib.client import Client, Json
from trial import Trial

Start = Callable[..., Running]
ONLY_PROTOBUF = {"Accept": PROTOBUF}
EITHER = {"Accept": f"{PROTOBUF}, */*"}  # as client-go says it
IN_PROTOBUF = {"Content-Type": PROTOBUF}
JSON = "application/json"
SPEC, UNKNOWN_NUMBER = 2, 99


def future_pod(name: str = "p") -> Json:
    return dict(pod(name, on="a", containers=[container("0", depth=[1])], future={"a": 1}))


def newer_tape(path: str, start: list[Json], *events: Json, release: str = "v1.60.1") -> str:
    """A recording, with a second between its events. All that is not a Node has a namespace."""
    kinds = list({(each["apiVersion"], each["kind"]): 0 for each in [*start, *events]})
    records: list[tuple[int, int, int, int, object]] = []

    def add(thing: Json, seconds: int) -> None:
        stream, version = kinds.index((thing["apiVersion"], thing["kind"])), len(records)
        metadata = thing["metadata"] | {"uid": f"u{version}", "resourceVersion": str(version)}
        time = (1_700_000_000 + seconds) * 10**9
        records.append((tapefile.ADDED, stream, time, version, thing | {"metadata": metadata}))

    began = 1_700_000_000 * 10**9
    for stream, (version, kind) in enumerate(kinds):
        entry = {"name": f"{kind.lower()}s", "kind": kind, "namespaced": kind != "Node"}
        records.append(
            (tapefile.RESOURCE, stream, began, 0, {"apiVersion": version, "resource": entry})
        )
    for thing in start:
        add(thing, 0)
    records += [(tapefile.READY, stream, began, 0, {}) for stream in range(len(kinds))]
    for seconds, thing in enumerate(events, 1):
        add(thing, seconds)
    tapefile.write(path, *records, kubernetes=release)
    return path


def replaying(start: Start, *things: Json, words: tuple[str, ...] = ()) -> tuple[Running, Client]:
    """The tape does not say its release."""
    running = start("replay", make_tape(Path("t.tape"), things), *words)
    return running, running.client()


def with_number(body: bytes, path: list[int], value: wire.Value) -> bytes:
    added = wire.field(UNKNOWN_NUMBER, value)
    return wire.MAGIC + wire.with_field(body.removeprefix(wire.MAGIC), [2, *path], added)


def test_only_what_protobuf_would_cut_is_answered_in_json(start: Start) -> None:
    running, client = replaying(start, future_pod(), pod("plain"), node("a"))
    for path in (f"{PODS}/plain", f"{PODS}?fieldSelector=metadata.name%3Dplain", NODES):
        assert client.send("GET", path, headers=EITHER).headers["Content-Type"] == PROTOBUF
    assert client.send("GET", f"{PODS}/p", headers=EITHER).json["spec"]["future"] == {"a": 1}
    assert "future" in client.send("GET", PODS, headers=EITHER).json["items"][0]["spec"]
    patched = client.send("PATCH", f"{PODS}/p", {"metadata": {"labels": {"a": "b"}}}, EITHER)
    assert patched.json["spec"]["containers"][0]["depth"] == [1]
    for query in ("resourceVersion=0", STREAMING):
        with client.watch(f"{PODS}?{query}", EITHER) as watch:
            assert "future" in next(watch)["object"]["spec"]
    assert "warning" not in running.stderr


def test_a_client_of_metadata_gets_json_only_for_unknown_metadata(start: Start) -> None:
    _, client = replaying(start, future_pod(), pod("odd", metadata={"future": 1}))
    partial = "as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
    accept = {"Accept": f"{PROTOBUF};{partial},{JSON};{partial},{JSON}"}
    assert client.send("GET", f"{PODS}/p", headers=accept).headers["Content-Type"] == PROTOBUF
    odd = client.send("GET", f"{PODS}/odd", headers=accept).json
    assert (odd["kind"], odd["metadata"]["future"]) == ("PartialObjectMetadata", 1)


def test_an_open_watch_ends_before_such_an_object_and_resumes_in_json(start: Start) -> None:
    tape = make_tape(Path("t.tape"), [pod("plain")], (1, "ADDED", future_pod()))
    running = start("replay", tape, "--paused", "--speed", "max")
    client = running.client()
    since = f"{PODS}?resourceVersion={client.get(PODS)['metadata']['resourceVersion']}"
    with client.watch(since, EITHER) as watch:
        assert watch.response.headers["Content-Type"].startswith(PROTOBUF)
        kubetape("player", "resume", "--kubeconfig", client.kubeconfig)
        assert watch.response.read() == b""
    with client.watch(since, EITHER) as watch:
        assert next(watch)["object"]["spec"]["future"] == {"a": 1}
    assert "warning" not in running.stderr


def test_a_newer_release_s_tape_is_all_in_json_and_keeps_what_clients_write(start: Start) -> None:
    client = start("replay", newer_tape("t.tape", [node("a")])).client()
    with client.watch(PODS, EITHER) as watch:
        client.call("POST", f"{PODS}?fieldValidation=Strict", future_pod())
        assert next(watch)["object"]["spec"]["future"] == {"a": 1}
    applied = {"Content-Type": "application/apply-patch+yaml"}
    client.send("PATCH", f"{PODS}/q?fieldManager=m", future_pod("q"), applied)
    assert client.get(f"{PODS}/q")["spec"]["future"] == {"a": 1}


@pytest.mark.parametrize("release", ["v1.35.0", "v1.36.0", "v1.37.0"])
def test_a_tape_within_the_tables_stays_in_protobuf(start: Start, release: str) -> None:
    grouped = pod("p", workloadRef={"name": "w"}, schedulingGroup={"podGroupName": "g"})
    running = start("replay", newer_tape("t.tape", [grouped], release=release))
    client = running.client()
    body = client.send("GET", f"{PODS}/p", headers=EITHER).body
    spec = wire.inner(wire.content_of(body), SPEC)
    assert (wire.inner(spec, 42, 1), wire.inner(spec, 43, 1)) == (b"w", b"g")
    kept = client.send("PUT", f"{PODS}/p", body, IN_PROTOBUF).json["spec"]
    assert (kept["workloadRef"]["name"], kept["schedulingGroup"]) == ("w", {"podGroupName": "g"})
    assert "warning" not in running.stderr


def test_an_older_release_that_is_named_still_sends_a_tape_s_newer_fields(start: Start) -> None:
    gated = pod("p", schedulingGates=[{"name": "g"}])
    running, client = replaying(start, gated, words=("--api-version", "1.20"))
    body = client.send("GET", f"{PODS}/p", headers=ONLY_PROTOBUF).body
    assert wire.inner(wire.content_of(body), SPEC, 38, 1) == b"g"
    assert "schedulingGates" in client.send("PUT", f"{PODS}/p", body, IN_PROTOBUF).json["spec"]
    assert "warning" not in running.stderr


def test_another_version_keeps_the_field(start: Start) -> None:
    event = manifest("Event", "e", metadata={"namespace": "default"}, message="m", future=1)
    _, client = replaying(start, event)
    answer = client.send("GET", "/apis/events.k8s.io/v1/namespaces/default/events/e", None, EITHER)
    assert (answer.json["note"], answer.json["future"]) == ("m", 1)


def test_an_update_in_json_changes_the_field_and_drops_a_plain_object_s_mistake(
    start: Start,
) -> None:
    _, client = replaying(start, node("a") | {"spec": {"future": 1}}, node("b") | {"spec": {}})
    for name, kept in (("a", 2), ("b", None)):
        changed = client.get(f"{NODES}/{name}") | {"spec": {"future": 2}}
        answer = client.send("PUT", f"{NODES}/{name}", changed)
        assert answer.json["spec"].get("future") == kept
        assert ("unknown field" in answer.headers.get("Warning", "")) != bool(kept)


@pytest.fixture
def judged(trial: Callable[..., Trial]) -> Callable[..., Trial]:
    """A run that passes unless a field is lost."""

    def judged(*words: str, odd: Json | None = None) -> Trial:
        run = trial("scheduler", [node("a"), odd or future_pod(), pod("waiting")], *words)
        assert run.bind("waiting", "a") == 201
        return run

    return judged


def spoiled_by(run: Trial) -> str:
    verdict = run.verdict()
    assert verdict["outcome"] == "inconclusive", verdict
    return str(verdict["reason"])


def test_a_subject_that_takes_json_passes(judged: Callable[..., Trial]) -> None:
    run = judged()
    run.client.send("GET", PODS, headers=EITHER)
    assert run.verdict()["outcome"] == "pass"


@pytest.mark.parametrize("path", [f"{PODS}/p", PODS, f"{PODS}?watch=true&timeoutSeconds=1"])
def test_a_subject_that_takes_only_protobuf_is_not_judged(
    judged: Callable[..., Trial], path: str
) -> None:
    run = judged()
    assert run.client.send("GET", path, headers=ONLY_PROTOBUF).code == 200
    assert "Pod.spec.containers.depth, Pod.spec.future," in spoiled_by(run)
    assert run.running.stderr.count("no protobuf for Pod.spec.future, so a client") == 1


def test_a_value_of_another_kind_is_named_too(judged: Callable[..., Trial]) -> None:
    run = judged(odd=pod("p", "0", on="a", priority="high", tolerations={"a": 1}))
    run.client.send("GET", PODS, headers=ONLY_PROTOBUF)
    assert "Pod.spec.priority, Pod.spec.tolerations," in spoiled_by(run)


@pytest.mark.parametrize(("loses_first", "outcome"), [(True, "inconclusive"), (False, "fail")])
def test_a_failure_stands_only_if_it_came_first(
    judged: Callable[..., Trial], loses_first: bool, outcome: str
) -> None:
    run = judged("--grace", "0s")
    run.client.call("POST", PODS, pod("more"))
    if loses_first:
        run.client.send("GET", PODS, headers=ONLY_PROTOBUF)
    assert run.bind("more", "nowhere") == 201
    run.client.send("GET", PODS, headers=ONLY_PROTOBUF)
    assert run.verdict()["outcome"] == outcome


def test_an_onlooker_s_loss_is_told_but_spoils_nothing(judged: Callable[..., Trial]) -> None:
    run = judged("--subject", "test-client")
    run.running.client("onlooker").send("GET", PODS, headers=ONLY_PROTOBUF)
    assert run.verdict()["outcome"] == "pass"
    assert "Pod.spec.future" in run.running.stderr


@pytest.mark.parametrize(("part", "outcome"), [("", "inconclusive"), ("/status", "pass")])
def test_an_update_in_protobuf_erases_nothing(
    judged: Callable[..., Trial], part: str, outcome: str
) -> None:
    """The subject reads JSON and writes protobuf, with numbers for the fields that it knows."""
    run = judged("--subject", "test-client")
    body = run.running.client("onlooker").send("GET", f"{PODS}/p", headers=ONLY_PROTOBUF).body
    answer = run.client.send("PUT", f"{PODS}/p{part}", with_number(body, [SPEC], 1), IN_PROTOBUF)
    spec = answer.json["spec"]
    assert (spec["future"], spec["containers"][0]["depth"]) == ({"a": 1}, [1])
    verdict = run.verdict()
    assert verdict["outcome"] == outcome
    assert part or "Pod.spec.future, Pod.spec.#99" in verdict["reason"]


@pytest.mark.parametrize(
    ("value", "words", "outcome"),
    [
        (b"set", (), "inconclusive"),
        (7, (), "inconclusive"),
        (wire.field(1, b"") + wire.field(2, 0), (), "pass"),  # what Go writes for a struct not set
        (b"set", ("--api-version", "1.34"), "pass"),  # as that release's real server drops it
    ],
)
def test_a_number_that_the_tables_lack_is_named(
    judged: Callable[..., Trial], value: wire.Value, words: tuple[str, ...], outcome: str
) -> None:
    run = judged(*words)
    draft = run.client.send("POST", f"{PODS}?dryRun=All", pod("new", "0", on="a"), ONLY_PROTOBUF)
    assert (
        run.client.send("POST", PODS, with_number(draft.body, [SPEC], value), IN_PROTOBUF).code
        == 201
    )
    assert run.verdict()["outcome"] == outcome
    assert ("Pod.spec.#99" in run.running.stderr) == (value in (b"set", 7))


def test_a_named_release_warns_a_newer_client_of_what_it_drops(
    serve: Callable[..., Client],
) -> None:
    grouped = pod("p", schedulingGroup={"podGroupName": "g"})
    body = serve().send("POST", f"{PODS}?dryRun=All", grouped, ONLY_PROTOBUF).body
    path = f"{PODS}?fieldValidation=Strict"  # which a real server does not apply to protobuf
    answer = serve("--api-version", "1.34").send("POST", path, body, IN_PROTOBUF)
    assert "schedulingGroup" not in answer.json["spec"]
    assert "spec.schedulingGroup" in answer.headers["Warning"]


def test_a_kind_that_the_tables_lack_is_named(start: Start) -> None:
    gadget = manifest("Gadget", "g", "future.k8s.io/v1", metadata={"namespace": "default"})
    running = start("replay", newer_tape("t.tape", [gadget]))
    client, path = running.client(), "/apis/future.k8s.io/v1/namespaces/default/gadgets"
    assert client.send("GET", f"{path}/g", headers=EITHER).json["kind"] == "Gadget"
    assert "warning" not in running.stderr
    assert client.send("PUT", f"{path}/g", wire.MAGIC, IN_PROTOBUF).code == 415
    running.says("no protobuf for Gadget,")


def test_a_manifest_or_a_scenario_with_such_a_field_is_refused() -> None:
    Path("p.json").write_text(json.dumps(future_pod()))
    assert 'no field "spec.' in kubetape("serve", "--load", "p.json", "--", "true", code=2).stderr
    scenario = {"role": "scheduler", "given": [future_pod()], "steps": ["sync"]}
    Path("s.yaml").write_text(json.dumps(scenario))
    assert 'no field "spec.' in kubetape("test", "s.yaml", "--", "true", code=2).stderr


def test_the_proxy_passes_numbers_on_and_names_what_it_must_encode_itself(start: Start) -> None:
    cluster, _ = replaying(start, node("a") | {"spec": {"future": 1}})
    running = start("proxy", "--kubeconfig", cluster.folder / "kubeconfig", "--save", "run.tape")
    client = running.client()
    body = client.send("POST", f"{PODS}?dryRun=All", pod("p"), ONLY_PROTOBUF).body
    assert client.send("POST", PODS, with_number(body, [SPEC], 1), IN_PROTOBUF).code == 201
    cluster.says("Pod.spec.#99")
    with client.watch(NODES, ONLY_PROTOBUF) as watch:
        watch.response.read(struct.unpack(">I", watch.response.read(4))[0])
        assert "no protobuf" not in running.stderr
        kubetape("fault", "add", "recreate-node name=a", "--kubeconfig", client.kubeconfig)
        running.says("no protobuf for Node.spec.future")


@pytest.mark.parametrize(("release", "code"), [("1.34.3", 0), ("1.17.5", 0), ("1.16.4", 3)])
def test_a_real_scheduler_replays_a_newer_tape(release: str, code: int) -> None:
    """Before 1.17 a client says that it takes JSON on a watch, but cannot read it."""
    waiting = pod("p")
    waiting["status"]["future"] = 1
    tape = newer_tape("t.tape", [node("a") | {"spec": {"future": 1}}], waiting)
    scheduler = real(release, "kube-scheduler")
    run = kubetape("replay", tape, "--as", "scheduler", "--", scheduler, code=code)
    assert ("no protobuf for" in run.stdout) == bool(code)
