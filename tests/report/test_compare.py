"""`compare`: the figures, who ended a pod, repeats, the one clock, and the page."""

import json
from pathlib import Path

import pytest

from browser import Chromium
from harness import (
    SCHEDULER,
    brief,
    configmap,
    exported,
    kubetape,
    make_tape,
    manifest,
    node,
    pod,
    real,
)
from histories import (
    EVICTED,
    PREEMPTED,
    Event,
    changed,
    cordoned,
    deleted,
    in_order,
    owned_by,
    placed,
    running,
    tainted,
    unschedulable,
)
from lib.client import Json

END = (100, "ADDED", configmap("end"))


def tape_of(path: str, start: list[Json], *events: Event) -> Path:
    Path(path).parent.mkdir(exist_ok=True)
    return make_tape(Path(path), start, *in_order([*events, END]))


def compared(*operands: object) -> Json:
    return json.loads(kubetape("compare", *operands, "--json").stdout)


def figures(side: Json) -> Json:
    return side["runs"][0]["figures"]


def test_the_figures_of_one_tape() -> None:
    daemon = pod("daemon", "500m", on="b", metadata=owned_by("DaemonSet"))
    old, gone, stuck = pod("old", on="a"), pod("gone"), pod("stuck")
    quick = [event for n in range(9) for event in placed(pod(f"q{n}", "0"), "a", 10, 11 + n)]
    tape = tape_of(
        "t.tape",
        [node("a", "2"), node("b", "2"), node("idle", "64"), daemon, old, stuck],
        *quick,
        *placed(pod("slow"), "b", 10, 50),
        (20, "ADDED", gone),
        (35, "DELETED", gone),
        (75, "MODIFIED", changed(old, status={"phase": "Succeeded"})),
    )
    (side,) = compared(tape)["sides"]
    assert figures(side) == {
        "bound": 10,
        "boundAfterEnd": 0,
        "left": 1,
        "deletedWhileWaiting": 1,
        "victims": 0,
        "evicted": 0,
        "unreplaced": None,
        "spared": None,
        "p50Seconds": 5,
        "p90Seconds": 9,
        "p99Seconds": 40,
        "longestSeconds": 40,
        "waitingMean": (100 + 45 + 40 + 15) / 100,
        "nodesUsedMean": 1.5,
        "nodesUsedMost": 2,
        "nodesUsedAtEnd": 2,
        "fillMean:cpu": pytest.approx((75 * 1 + 50 * 1.5) / (100 * 2 + 50 * 2), abs=1e-6),
        "fillAtEnd:cpu": 1.5 / 4,
        "fillMean:pods": pytest.approx((75 + 765 + 50 * 2) / (150 * 110), abs=1e-6),
        "fillAtEnd:pods": 11 / 220,
    }
    series = side["runs"][0]["series"]
    assert series["nodesUsed"] == [1] * 60 + [2] * 60
    assert series["fill:cpu"] == [0.5] * 60 + [0.625] * 30 + [0.375] * 30


P, OTHER, A = pod("p", on="a"), pod("other", on="a"), node("a")
URGENT = unschedulable(pod("urgent", priority=9), nominatedNodeName="a")
PATIENT = changed(P, spec={"tolerations": [{"operator": "Exists", "tolerationSeconds": 30}]})
VOLCANO = changed(
    P, status={"conditions": [{"type": "Ready", "status": "False", "reason": "Evict"}]}
)
TOLD = manifest(
    "Event",
    "e",
    metadata={"namespace": "default"},
    reason="Preempted",
    involvedObject={"namespace": "default", "name": "p", "uid": "uid-p"},
)
CORDON = (5, "MODIFIED", cordoned(A))
ENDINGS = {
    "a deletion": ([P], deleted(P, 10), 0, 0),
    "a condition": ([P], deleted(P, 10, reason=PREEMPTED), 1, 0),
    "Volcano's condition": ([P], deleted(VOLCANO, 10), 1, 0),
    "an Event": ([P], [*deleted(P, 10), (13, "ADDED", TOLD)], 1, 0),
    "a nomination before": ([P], [(9, "ADDED", URGENT), *deleted(P, 10)], 1, 0),
    "a nomination after": ([P], [(11, "ADDED", URGENT), *deleted(P, 10)], 1, 0),
    "a nomination long before": ([P], [(1, "ADDED", URGENT), *deleted(P, 10)], 0, 0),
    "a lower pod's nomination": (
        [changed(P, spec={"priority": 10})],
        [(9, "ADDED", URGENT), *deleted(P, 10)],
        0,
        0,
    ),
    "a bystander of a named victim": (
        [P, OTHER],
        [(10, "ADDED", URGENT), *deleted(P, 10, reason=PREEMPTED), *deleted(OTHER, 10)],
        1,
        0,
    ),
    "an eviction by itself": ([P], deleted(P, 10, reason=EVICTED), 0, 0),
    "a drain": ([P, OTHER], [CORDON, *deleted(P, 10, reason=EVICTED)], 0, 1),
    "a drain without conditions": (
        [P, OTHER],
        [CORDON, *deleted(P, 10), *deleted(OTHER, 20)],
        0,
        2,
    ),
    "a deletion on a cordoned node": ([P, OTHER], [CORDON, *deleted(P, 10)], 0, 0),
    "an autoscaler": (
        [P],
        [
            (5, "MODIFIED", tainted(A, "ToBeDeletedByClusterAutoscaler", "NoSchedule")),
            *deleted(P, 10),
        ],
        0,
        1,
    ),
    "a taint": ([PATIENT], [(5, "MODIFIED", tainted(A)), *deleted(PATIENT, 35)], 0, 1),
    "a tolerated taint": ([PATIENT], [(5, "MODIFIED", tainted(A)), *deleted(PATIENT, 10)], 0, 0),
    "a lost node": ([P], [(5, "DELETED", A), (60, "DELETED", P)], 0, 1),
    "a node that goes with it": ([P], [(5, "DELETED", P), (5, "DELETED", A)], 0, 1),
    "a node that goes later": ([P], [(5, "DELETED", P), (9, "DELETED", A)], 0, 0),
    "a kubelet's refusal": (
        [P],
        [(5, "MODIFIED", changed(P, status={"phase": "Failed", "reason": "OutOfcpu"}))],
        0,
        1,
    ),
    "a failed container": ([P], [(5, "MODIFIED", changed(P, status={"phase": "Failed"}))], 0, 0),
}


@pytest.mark.parametrize("case", ENDINGS)
def test_who_ended_a_pod(case: str) -> None:
    start, events, victims, evicted = ENDINGS[case]
    seen = figures(compared(tape_of("t.tape", [A, *start], *events))["sides"][0])
    assert (seen["victims"], seen["evicted"]) == (victims, evicted)


def test_an_anonymised_tape_tells_the_same() -> None:
    notice = tainted(node("b"), "ToBeDeletedByClusterAutoscaler", "NoSchedule")
    other, daemon = pod("other", on="b"), pod("d", on="b", metadata=owned_by("DaemonSet"))
    events = [*deleted(P, 10, reason=PREEMPTED), (5, "MODIFIED", notice), *deleted(other, 10)]
    tape = tape_of("t.tape", [A, node("b"), P, other, daemon], *events)
    kubetape("tape", "cut", tape, "--anonymise", "-o", "anonymous.tape")
    plain, anonymous = map(figures, compared(tape, "anonymous.tape")["sides"])
    assert (plain["victims"], plain["evicted"]) == (1, 1)
    assert anonymous == plain


def outcome(path: str, luck: float, has_room: bool, reason: str = "1 Insufficient cpu") -> Path:
    """`big` is bound only if it `has_room`. `lucky` waits for `luck` seconds."""
    big = pod("big")
    fate = running(big, "a") if has_room else unschedulable(big, reason)
    events = [(1, "ADDED", big), (2, "MODIFIED", fate), *placed(pod("same"), "a")]
    return tape_of(path, [node("a", "4")], *events, *placed(pod("lucky"), "a", 1, 1 + luck))


def test_repeats_tell_a_difference_from_chance() -> None:
    for number, luck in enumerate((1, 60, 20)):
        outcome(f"old/{number}.tape", luck, has_room=False)
    new = [outcome(f"new-{number}.tape", 1, has_room=True) for number in range(2)]
    sides = ["old", ",".join(map(str, new))]
    result = compared(*sides)
    assert [(side["name"], len(side["runs"])) for side in result["sides"]] == [
        ("old", 3),
        ("new-0", 2),
    ]
    assert result["sides"][0]["figures"]["longestSeconds"] == {"median": 20, "min": 1, "max": 60}
    assert [(each["pod"], each["inEveryRun"]) for each in result["pods"]] == [
        ("default/big", True),
        ("default/lucky", False),
    ]
    assert result["pods"][0]["sides"][0] == {"fates": {"left": 3}, "reason": "1 Insufficient cpu"}
    lines = [" ".join(line.split()) for line in kubetape("compare", *sides).stdout.splitlines()]
    assert "time to bind, longest 20s (1s to 1m00s) 1s" in lines
    assert "1 pod fares differently in every run; 1 does so in some runs:" in lines
    assert "old left waiting: 1 Insufficient cpu" in lines


def replayed(tape: Path, name: str, *options: object) -> str:
    kubetape(
        "replay",
        tape,
        "--as",
        "scheduler",
        "--save",
        name,
        *options,
        "--settle",
        "300ms",
        "--",
        SCHEDULER,
    )
    return name


def test_a_faster_replay_is_put_back_on_the_tape_s_clock() -> None:
    """The pod waits for room until 800s. The replay starts at 300s, and takes under a second."""
    before, waiter = pod("before"), pod("waiter")
    events = [*placed(before, "a"), (3, "DELETED", before), *placed(waiter, "a", 200, 800)]
    events += [(800, "DELETED", P), (1100, "ADDED", node("b"))]
    tape = make_tape(Path("t.tape"), [A, P], *in_order(events))
    fast = replayed(tape, "fast.tape", "--from", "300s", "--speed", 1000)
    result = compared(tape, fast)
    recording, subject = map(figures, result["sides"])
    assert (result["from"], result["seconds"]) == ("2025-01-01T00:05:00.000Z", 800)
    assert (recording["bound"], recording["longestSeconds"]) == (1, 500)
    assert subject["longestSeconds"] >= 499.9
    raced = replayed(tape, "raced.tape", "--speed", "max")
    assert figures(compared(tape, raced)["sides"][1])["longestSeconds"] is None
    assert "--speed max" in kubetape("compare", tape, raced).stdout
    assert "but raced.tape replays 18m20s" in kubetape("compare", fast, raced, code=2).stderr
    other = tape_of("other.tape", [A, P])
    assert "is not what the runs replay" in kubetape("compare", other, fast, code=2).stderr


def test_the_use_of_nodes_ends_with_the_tape() -> None:
    """The pod gets its room at 50s, and so runs on after the tape, until 140s."""
    job = pod("job")
    events = [
        *placed(job, "elsewhere"),
        (50, "DELETED", P),
        *deleted(running(job, "elsewhere"), 92, 0),
    ]
    tape, scheduler = tape_of("t.tape", [A, P], *events), real("1.34.3", "kube-scheduler")
    kubetape("replay", tape, "--as", "scheduler", "--save", "run.tape", "--", scheduler)
    assert brief(exported("run.tape")[-1]) == ("DELETED", "job")
    (run,) = compared(tape, "run.tape")["sides"][1]["runs"]
    assert (run["figures"]["nodesUsedAtEnd"], run["verdict"]) == (1, "pass")


def test_a_run_that_stopped_early_is_refused(start: object) -> None:
    tape = tape_of("t.tape", [A, P])
    server = start("replay", tape, "--save", "short.tape")
    server.client()
    server.stop()
    assert (
        "short.tape stopped before the end"
        in kubetape("compare", tape, "short.tape", code=2).stderr
    )


def test_what_cannot_be_compared_is_refused(tmp_path: Path) -> None:
    tape = outcome("t.tape", 1, has_room=True)
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").write_text("mine")
    for operands, words in (
        ([], "usage"),
        ([tape, "absent.tape"], "absent.tape"),
        ([tape, "empty"], "has no file whose name ends in .tape"),
        ([tape, ","], "names no tape"),
        ([tape, "notes.txt"], "notes.txt"),
        ([tape] * 7, "at most 6 sides"),
        ([tape, tape_of("maps.tape", [])], "has no pods"),
        ([tape, "-o", "notes.txt"], "notes.txt"),
        ([tape, "-o", tape], "t.tape"),
    ):
        assert words in kubetape("compare", *operands, code=2).stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_the_page_draws_it_and_keeps_text_as_text(tmp_path: Path) -> None:
    hostile = '<img src=x onerror="alert(1)">\x1b[2J\nFORGED'
    sides = [outcome("<b>old.tape", 1, False, hostile), outcome("new.tape", 1, has_room=True)]
    shown = kubetape("compare", *sides, "-o", "page.html").stdout
    assert "\x1b" not in shown
    assert "\nFORGED" not in shown
    (tmp_path / "chromium").mkdir()
    browser = Chromium(tmp_path / "chromium")
    try:
        browser.open(tmp_path / "page.html")
        assert browser.texts("#legend span") == ["<b>old", "new"]
        assert browser.texts("figcaption") == [
            "pods waiting",
            "nodes in use",
            "their fill of cpu",
            "their fill of pods",
        ]
        assert '<img src=x onerror="alert(1)">' in browser.text("#pods")
        lines = "document.querySelectorAll('figure')[2].querySelectorAll('.line')"
        half, three_quarters = browser.evaluate(f"[...{lines}].map((line) => line.getBBox().y)")
        assert (half, three_quarters) == (pytest.approx(93), pytest.approx(51.5))
        browser.resize(375, 700)
        assert browser.evaluate("document.documentElement.scrollWidth") <= 375
        assert browser.problems() == []
    finally:
        browser.close()
