"""Each kind of fault, as a client sees it. An end by `for=` is told by order, not by time."""

import http.client
import json
import time

import pytest

from harness import (
    DEFINITIONS,
    MAPS,
    NODES,
    PODS,
    STREAMING,
    brief,
    configmap,
    definition,
    kubetape,
    make_tape,
    manifest,
    names,
    node,
    pod,
    take,
    version_of,
)
from lib.client import Client, wait_for
from tapefile import notes

SECRETS = "/api/v1/namespaces/default/secrets"


def other(client):
    return Client(client.kubeconfig, "bystander")


def codes(client, count, path=MAPS):
    return [client.send("GET", path).code for _ in range(count)]


def create(client, letters):
    for name in letters:
        client.call("POST", MAPS, configmap(name))


def test_status_gives_the_whole_status(serve):
    fake = serve(
        "--fault",
        "status code=429 reason=Slow message='try later' cause=\"a b\" retry-after=3"
        " resource=configmaps",
    )
    answer = fake.send("GET", MAPS)
    assert (answer.code, answer.headers["Retry-After"]) == (429, "3")
    details = {"causes": [{"message": "a b"}], "retryAfterSeconds": 3}
    assert (
        answer.json.items()
        >= {"reason": "Slow", "message": "try later", "details": details}.items()
    )
    assert fake.send("GET", PODS).code == 200


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("count=2", [500, 500, 200, 200]),
        ("nth=2", [200, 500, 200, 200]),
        ("nth=2 count=2", [200, 500, 500, 200]),
        ("chance=0", [200] * 4),
        ("at=1h", [200] * 4),
    ],
)
def test_which_matches_are_chosen(serve, words, expected):
    assert codes(serve("--fault", f"status code=500 {words}"), 4) == expected


def test_the_seed_fixes_chances(serve):
    first, again, different = (
        codes(serve("--seed", seed, "--fault", "status code=500 chance=50%"), 60)
        for seed in (1, 1, 2)
    )
    assert first == again != different
    assert 15 < first.count(500) < 45


def test_a_fault_comes_and_goes(serve):
    fake = serve("--fault", "status code=500 at=100ms for=300ms every=600ms")
    for code in (500, 200, 500):
        wait_for(f"a {code}", lambda code=code: codes(fake, 1) == [code])


@pytest.mark.parametrize(
    ("words", "hit", "spared"),
    [
        ("resource=pods", ("GET", PODS), ("GET", f"{PODS}/p/status")),
        ("resource=pods/status", ("GET", f"{PODS}/p/status"), ("GET", f"{PODS}/p")),
        ("resource=deployments.apps", ("GET", "/apis/apps/v1/deployments"), ("GET", PODS)),
        ("namespace=default", ("GET", PODS), ("GET", "/api/v1/pods")),
        ("name=c", ("POST", MAPS, configmap("c")), ("POST", MAPS, configmap("d"))),
        ("labels='a in (b)'", ("GET", f"{PODS}/p"), ("POST", MAPS, configmap("d"))),
        ("verb=delete,patch", ("DELETE", f"{PODS}/p"), ("DELETE", MAPS)),
        (
            "verb=list",
            ("GET", f"{PODS}?watch=1&{STREAMING}"),
            ("GET", f"{PODS}?watch=1&timeoutSeconds=1&fieldSelector=metadata.name%3Dp"),
        ),
        ("pinned=yes", ("GET", f"{PODS}?resourceVersion=2"), ("GET", f"{PODS}?resourceVersion=0")),
    ],
)
def test_match_keys(serve, tmp_path, words, hit, spared):
    (tmp_path / "p.json").write_text(json.dumps(pod("p", metadata={"labels": {"a": "b"}})))
    fake = serve("--load", "p.json", "--fault", f"status code=503 client=test- {words}")
    assert fake.send(*hit).code == 503
    assert fake.send(*spared).code < 300
    assert other(fake).send("GET", PODS).code == 200


@pytest.mark.parametrize("commits", ["yes", "no"])
def test_commit_decides_whether_the_write_happens(serve, commits):
    fake = serve(
        "--fault",
        f"status code=504 name=a verb=create commit={commits}",
        "--fault",
        f"reset name=b verb=create commit={commits}",
    )
    assert fake.send("POST", MAPS, configmap("a")).code == 504
    with pytest.raises((OSError, http.client.HTTPException)):
        fake.send("POST", MAPS, configmap("b"))
    assert names(fake.get(MAPS)["items"]) == (["a", "b"] if commits == "yes" else [])


def test_an_unchanged_write_is_answered_with_the_stored_object(serve):
    fake = serve("--fault", "unchanged count=3")
    stored = fake.call("POST", PODS, pod("p"))
    path, labels = f"{PODS}/p", {"metadata": {"labels": {"a": "b"}}}
    with fake.watch(f"{PODS}?resourceVersion={version_of(fake, PODS)}") as watch:
        # Neither a creation nor a write that finds no object uses the fault up.
        assert fake.send("PUT", f"{PODS}/absent", pod("absent")).code == 404
        assert fake.call("PUT", path, pod("p", **labels)) == stored
        assert fake.call("PATCH", path, labels) == stored
        assert fake.call("PATCH", f"{path}/status", {"status": {"phase": "Failed"}}) == stored
        assert fake.get(path) == stored
        changed = fake.call("PATCH", path, {"metadata": {"labels": {"c": "d"}}})
        assert changed["metadata"]["labels"] == {"c": "d"}
        assert next(watch)["object"] == changed


def test_a_paused_request_waits_while_others_pass(serve):
    fake = serve(
        "--fault", "pause name=a verb=create commit=yes", "--fault", "pause name=b verb=create"
    )
    waiting = [fake.connect() for _ in "ab"]
    for connection, name in zip(waiting, "ba", strict=True):
        connection.request("POST", MAPS, json.dumps(configmap(name)), fake.headers)
    assert wait_for("the write", lambda: names(fake.get(MAPS)["items"])) == ["a"]
    for connection in waiting:
        connection.close()


@pytest.mark.parametrize("words", ["latency by=500ms", "pause for=2s"])
def test_a_slow_request_is_answered_in_the_end(serve, words):
    before = time.monotonic()
    assert codes(serve("--fault", words), 1) == [200]
    assert time.monotonic() - before >= 0.5


def test_held_events_keep_their_order_and_spare_others(serve):
    fake = serve("--fault", "hold name=a for=3s client=test-")
    with fake.watch(MAPS) as held, other(fake).watch(MAPS) as free:
        create(fake, "ab")
        assert take(free, 2) == take(held, 2) == [("ADDED", "a"), ("ADDED", "b")]


def test_a_bookmark_never_passes_a_held_event(serve):
    fake = serve("--fault", "hold")
    version = version_of(fake, MAPS)
    create(fake, "a")
    with fake.watch(
        f"{MAPS}?resourceVersion={version}&timeoutSeconds=1&allowWatchBookmarks=true"
    ) as watch:
        assert [(e["type"], e["object"]["metadata"]["resourceVersion"]) for e in watch] == [
            ("BOOKMARK", version)
        ]


def test_delay_makes_one_stream_late(serve):
    fake = serve("--fault", "delay by=400ms resource=configmaps")
    with fake.watch(MAPS) as watch:
        before = time.monotonic()
        create(fake, "ab")
        assert take(watch, 2) == [("ADDED", "a"), ("ADDED", "b")]
    assert time.monotonic() - before >= 0.4


def test_a_gap_withholds_and_ends_in_410(serve):
    fake = serve("--fault", "gap resource=configmaps for=3s")
    with fake.watch(MAPS) as watch:
        create(fake, "a")
        assert [(event["type"], event["object"]["code"]) for event in watch] == [("ERROR", 410)]
    assert names(fake.get(MAPS)["items"]) == ["a"]


def test_disconnect_cuts_once(serve):
    fake = serve("--fault", "disconnect resource=configmaps")
    with pytest.raises((OSError, http.client.HTTPException)), fake.watch(MAPS) as watch:
        watch.response.read()
    with fake.watch(MAPS) as watch:
        create(fake, "a")
        assert take(watch, 1) == [("ADDED", "a")]


def test_only_a_list_that_allows_it_is_stale(serve):
    fake = serve("--fault", "stale-list behind=1h resource=configmaps")
    create(fake, "a")
    stale = fake.get(f"{MAPS}?resourceVersion=0")
    assert (names(stale["items"]), names(fake.get(MAPS)["items"])) == ([], ["a"])
    with fake.watch(f"{MAPS}?resourceVersion={stale['metadata']['resourceVersion']}") as watch:
        assert take(watch, 1) == [("ADDED", "a")]


def delivered(start, fault, count):
    running = start("serve", "--seed", 1, "--fault", fault)
    fake = running.client()
    version = version_of(fake, MAPS)
    create(fake, "abcdef")
    with fake.watch(f"{MAPS}?resourceVersion={version}") as watch:
        order = "".join(name for _, name in take(watch, count))
    running.stop()
    assert "(out of contract)" in running.stderr
    return order


def test_disorder_inside_a_stream_is_out_of_contract(start):
    assert delivered(start, "duplicate name=b", 7) == "abbcdef"
    assert delivered(start, "drop nth=2 count=2", 4) == "adef"
    shuffled = delivered(start, "shuffle window=3", 6)
    assert shuffled != "abcdef"
    assert (sorted(shuffled[:3]), sorted(shuffled[3:])) == (list("abc"), list("def"))


def test_reorder_swaps_streams_and_keeps_each_in_order(start, tmp_path):
    running = start("serve", "--seed", 3, "--fault", "reorder window=500ms", "--save", "run.tape")
    fake = running.client()
    with fake.watch(MAPS) as maps, fake.watch(SECRETS) as secrets:
        for name in "abcdefgh":
            create(fake, name)
            fake.call("POST", SECRETS, manifest("Secret", name))
        assert take(maps, 8) == take(secrets, 8) == [("ADDED", name) for name in "abcdefgh"]
    running.stop()
    assert "fault 'reorder window=500ms' fired 16 times" in running.stderr
    order = [
        note["revision"] for note in notes(tmp_path / "run.tape") if note["note"] == "delivery"
    ]
    assert len(order) == 16
    assert order != sorted(order)


@pytest.mark.parametrize(
    ("code", "custom", "built_in"),
    [
        (400, b"Namespace parameter required.", b"Namespace parameter required."),
        (404, b"404 page not found\n", b"the server could not find the requested resource"),
    ],
)
def test_scope_errors(serve, code, custom, built_in):
    fake = serve("--fault", f"scope-error code={code}")
    fake.call("POST", DEFINITIONS, definition("widgets", "Widget"))
    for path, words in (("/apis/example.com/v1/widgets/w", custom), ("/api/v1/pods/p", built_in)):
        answer = fake.send("GET", path)
        assert answer.code == code
        assert words in answer.body
    assert fake.send("GET", "/apis/example.com/v1/widgets").code == 200


def recreated(start, tmp_path, fault, path):
    """The events of a replay that is over before anyone looks."""
    tape = make_tape(
        tmp_path / "t.tape", [node("a"), node("b"), pod("p", on="a"), pod("q", on="b")]
    )
    fake = start("replay", tape, "--fault", fault).client()
    with fake.watch(f"{path}?resourceVersion=1") as watch:
        take(watch, 2)
        deleted, added = next(watch), next(watch)
    assert (deleted["type"], added["type"]) == ("DELETED", "ADDED")
    assert brief(deleted)[1] == brief(added)[1]
    assert deleted["object"]["metadata"]["uid"] != added["object"]["metadata"]["uid"]
    return fake, added["object"]


@pytest.mark.parametrize(("words", "left"), [("", ["p", "q"]), ("pods=delete down=100ms", ["q"])])
def test_recreate_node(start, tmp_path, words, left):
    fake, added = recreated(start, tmp_path, f"recreate-node name=a {words}", NODES)
    assert added["status"] == node("a")["status"]
    assert names(fake.get(PODS)["items"]) == left


@pytest.mark.parametrize(("words", "lands"), [("", None), ("node=c", "c")])
def test_recreate_pod_picks_one_by_seed(start, tmp_path, words, lands):
    _, added = recreated(start, tmp_path, f"recreate-pod {words}", PODS)
    assert (added["spec"].get("nodeName"), added["status"]["phase"]) == (lands, "Pending")


def test_restart_starts_the_subject_again():
    second_time = "test -e once && exit 7; touch once; exec sleep 600"
    kubetape("serve", "--fault", "restart at=100ms every=1s", "--", "sh", "-c", second_time, code=7)


def test_a_fault_that_never_fires_proves_nothing():
    run = kubetape("serve", "--fault", "status code=500 resource=pod", "--", "true", code=3)
    assert "fired 0 times" in run.stderr
    assert 'did you mean "pods"?' in run.stderr
    kubetape(
        "serve",
        "--fault",
        "status code=500 optional=yes",
        "--fault",
        "scope-error code=400",
        "--",
        "true",
    )


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ("reordr window=1s", 'did you mean "reorder"?'),
        ("hold resorce=pods", 'did you mean "resource"?'),
        ("hold code=500", 'unknown key "code"'),
        ("delay", "delay needs by="),
        ("delay by=5", '"5" is not a duration'),
        ("status code=200", "between 400 and 599"),
        ("scope-error code=500", "400 or 404"),
        ("status code=500 verb=post", 'unknown verb "post"'),
        ("status code=500 message=a b", "quote a value that has spaces"),
        ("status code=500 message='a", "is not closed"),
        ("hold name=a name=b", "given twice"),
        ("hold every=1s", "every= needs for="),
        ("drop chance=2", "not a chance"),
        ("restart", "no subject to restart"),
    ],
)
def test_a_bad_fault_is_explained(fault, complaint):
    assert complaint in kubetape("serve", "--fault", fault, code=2).stderr
