"""The rules of placement, with the test as a scheduler that binds the pod p to the node a."""

import pytest

from harness import NODES, PODS, binding, container, manifest, node, pod
from lib.client import wait_for
from placing import (
    REQUIRED,
    TERM,
    attracted,
    claimed,
    in_zone,
    listening,
    repelled,
    spreading,
    volume,
    web,
    zoned,
)
from trial import counts

A, B, WEST = zoned("a"), zoned("b"), zoned("c", "west")
TAINT = {"key": "team", "value": "red", "effect": "NoSchedule"}
DYING = {"deletionTimestamp": "2025-01-01T00:00:00Z"}
SHOP = manifest("Namespace", "shop", metadata={"labels": {"team": "shop"}})
EVERYWHERE = ("/api/v1/pods", NODES)
EXCUSED = "the rule is broken, but the subject need not have known"


def other(on="a", **more):
    return web(name="other", on=on, **more)


def in_shop(**more):
    return other(metadata={"namespace": "shop"}, **more)


def of_release(name, release, **more):
    return web(name=name, metadata={"labels": {"app": "web", "release": release}}, **more)


# The check, the cluster, and the end of the message.
WRONG = {
    "cordon": ("cordon", [zoned("a", unschedulable=True), web()], "the node is cordoned"),
    "taint": (
        "taints",
        [zoned("a", taints=[TAINT]), web(tolerations=[{"key": "team", "value": "blue"}])],
        "it does not tolerate the node's taint team=red:NoSchedule",
    ),
    "selector": (
        "node-selector",
        [A, web(nodeSelector={"zone": "west"})],
        'its node selector asks for zone=west, and the node has "east"',
    ),
    "node-affinity": (
        "node-affinity",
        [A, web(affinity={"nodeAffinity": {REQUIRED: in_zone("west")}})],
        '"values":["west"]}]}]',
    ),
    "affinity": (
        "pod-affinity",
        [A, WEST, other("c"), web(**attracted())],
        "its affinity needs a pod with app in (web) in zone=east, and there is none",
    ),
    "affinity-in-own-namespace": (
        "pod-affinity",
        [A, in_shop(), pod("p", "1m", **attracted())],
        "and there is none",
    ),
    "affinity-without-domain": (
        "pod-affinity",
        [node("a"), pod("p", **attracted())],
        "in the same zone, and the node has no such label",
    ),
    "anti-affinity": (
        "anti-affinity",
        [A, B, other("b"), pod("p", **repelled())],
        "pod default/other is in zone=east, and the new pod's anti-affinity selects it",
    ),
    "anti-affinity-of-resident": (
        "anti-affinity",
        [A, B, pod("other", on="b", **repelled()), web()],
        "pod default/other is in zone=east, and its anti-affinity selects the new pod",
    ),
    "anti-affinity-by-namespace-label": (
        "anti-affinity",
        [A, SHOP, in_shop(), web(**repelled(namespaceSelector={"matchLabels": {"team": "shop"}}))],
        "anti-affinity selects it",
    ),
    "anti-affinity-to-all-but": (
        "anti-affinity",
        [
            *(A, other()),
            web(
                **repelled(
                    labelSelector={"matchExpressions": [{"key": "x", "operator": "DoesNotExist"}]}
                )
            ),
        ],
        "anti-affinity selects it",
    ),
    "spread": (
        "topology-spread",
        [A, WEST, other(), web(**spreading())],
        "2 pods with app in (web) in zone=east, while zone=west has 0 and maxSkew is 1",
    ),
    "spread-over-tainted": (
        "topology-spread",
        [A, zoned("c", "west", taints=[TAINT]), other(), web(**spreading())],
        "while zone=west has 0 and maxSkew is 1",
    ),
    "spread-over-too-few": (
        "topology-spread",
        [A, other(), web(**spreading(minDomains=2))],
        "while there are fewer domains than minDomains and maxSkew is 1",
    ),
    "spread-without-domain": (
        "topology-spread",
        [node("a"), web(**spreading())],
        "it is spread by zone, and the node has no such label",
    ),
    "port": (
        "host-ports",
        [A, other(**listening(80)), web(**listening(80, hostIP="10.0.0.1"))],
        "pod default/other has the host port 80/TCP there",
    ),
    "volume": (
        "volume-affinity",
        [A, *volume("west"), web(**claimed())],
        "bound to the volume disk, whose node affinity leaves the node out",
    ),
    "claim": (
        "single-pod-claim",
        [A, B, *volume(mode="ReadWriteOncePod"), other("b", **claimed()), web(**claimed())],
        "its claim default/data is ReadWriteOncePod, and pod default/other uses it",
    ),
    "name": (
        "scheduler-name",
        [A, web(schedulerName="kubetape-nobody")],
        'it names the scheduler "kubetape-nobody"',
    ),
}

RIGHT = {
    "tolerated": ("taints", [zoned("a", taints=[TAINT]), web(tolerations=[TAINT])]),
    "uncordoned": ("cordon", [A, zoned("b", unschedulable=True), web()]),
    "in-the-zone": ("pod-affinity", [A, B, other("b"), pod("p", **attracted())]),
    "first-of-its-like": ("pod-affinity", [A, web(**attracted())]),
    "in-a-listed-namespace": (
        "pod-affinity",
        [A, in_shop(), web(**attracted(namespaces=["shop"]))],
    ),
    "other-zone": ("anti-affinity", [A, WEST, other("c"), web(**repelled())]),
    "other-namespace": ("anti-affinity", [A, in_shop(), web(**repelled())]),
    "finished": ("anti-affinity", [A, other(phase="Succeeded"), web(**repelled())]),
    "no-domain": ("anti-affinity", [node("a"), other(), web(**repelled())]),
    "within-skew": ("topology-spread", [A, WEST, other(), web(**spreading(maxSkew=2))]),
    "not-counted-itself": ("topology-spread", [A, WEST, other(), pod("p", "1m", **spreading())]),
    "over-its-own-nodes": (
        "topology-spread",
        [A, WEST, other(), web(nodeSelector={"zone": "east"}, **spreading())],
    ),
    "over-untainted-nodes": (
        "topology-spread",
        [
            A,
            zoned("c", "west", taints=[TAINT]),
            other(),
            web(**spreading(nodeTaintsPolicy="Honor")),
        ],
    ),
    "by-release": (
        "topology-spread",
        [
            *(A, WEST, of_release("other", "1", on="a")),
            of_release("p", "2", **spreading(matchLabelKeys=["release"])),
        ],
    ),
    "other-protocol": (
        "host-ports",
        [A, other(**listening(80)), web(**listening(80, protocol="UDP"))],
    ),
    "other-address": (
        "host-ports",
        [A, other(**listening(80, hostIP="10.0.0.2")), web(**listening(80, hostIP="10.0.0.1"))],
    ),
    "volume-in-reach": ("volume-affinity", [A, *volume("east"), web(**claimed())]),
    "claim-free": ("single-pod-claim", [A, *volume(mode="ReadWriteOncePod"), web(**claimed())]),
}

PORT = [{"containerPort": 80, "hostPort": 80}]
TWO_TERMS = [TERM, {**TERM, "labelSelector": {"matchLabels": {"app": "db"}}}]
UNCLEAR = {
    "tolerated-cordon": (
        "cordon",
        [zoned("a", unschedulable=True), web(tolerations=[{"operator": "Exists"}])],
    ),
    "terminating-rival": ("anti-affinity", [A, other(metadata=DYING), web(**repelled())]),
    "unmerged-keys": (
        "anti-affinity",
        [
            A,
            of_release("other", "1", on="a"),
            of_release("p", "2", **repelled(matchLabelKeys=["release"])),
        ],
    ),
    "a-pod-for-each-term": (
        "pod-affinity",
        [
            *(A, other(), pod("db", "1m", on="a", metadata={"labels": {"app": "db"}})),
            web(affinity={"podAffinity": {REQUIRED: TWO_TERMS}}),
        ],
    ),
    "terminating-in-domain": (
        "topology-spread",
        [A, WEST, other(metadata=DYING), web(**spreading())],
    ),
    "port-of-init-container": (
        "host-ports",
        [A, other(initContainers=[container("1m", "init", ports=PORT)]), web(**listening(80))],
    ),
    "unbound-claim": ("volume-affinity", [A, web(**claimed())]),
    "another-profile": ("scheduler-name", [A, web(schedulerName="batch")]),
}


def bound(trial, things, *options):
    run = trial("scheduler", things, *options, paths=EVERYWHERE)
    assert run.bind("p", "a") == 201
    return run


@pytest.mark.parametrize(("rule", "things", "ending"), WRONG.values(), ids=WRONG)
def test_a_bind_that_breaks_a_rule_fails_its_check_alone(trial, rule, things, ending):
    [failure] = bound(trial, things).failures()
    assert failure.startswith(f"respects-{rule}: default/p was bound to node a, although ")
    assert failure.endswith(ending)


@pytest.mark.parametrize(("rule", "things"), RIGHT.values(), ids=RIGHT)
def test_a_bind_that_keeps_a_rule_has_been_judged(trial, rule, things):
    verdict = bound(trial, things).verdict()
    assert (verdict["outcome"], counts(verdict, f"respects-{rule}")) == ("pass", (1, {}))


@pytest.mark.parametrize(("rule", "things"), UNCLEAR.values(), ids=UNCLEAR)
def test_a_bind_is_passed_over_where_schedulers_differ(trial, rule, things):
    verdict = bound(trial, things).verdict()
    judged, passed_over = counts(verdict, f"respects-{rule}")
    assert (verdict["failures"], judged, list(passed_over.values())) == ([], 0, [1])


@pytest.mark.parametrize(
    ("case", "release"),
    [
        ("volume", 9),
        ("spread", 17),
        ("anti-affinity-by-namespace-label", 21),
        ("claim", 25),
        ("spread-over-too-few", 25),
    ],
)
def test_a_release_need_not_keep_a_rule_that_came_after_it(trial, case, release):
    assert bound(trial, WRONG[case][1], "--api-version", f"1.{release}").failures() == []


def test_a_check_that_had_no_case_is_listed_only_if_it_was_chosen(trial):
    verdict = bound(trial, [A, web()], "--checks", "respects-taints").verdict()
    assert (verdict["outcome"], counts(verdict, "respects-taints")) == ("inconclusive", (0, {}))


# A cluster in which the bind is right, and a change after which it is not.
CHANGES = {
    "taints": ([A], web(), "PATCH", f"{NODES}/a", {"spec": {"taints": [TAINT]}}),
    "node-selector": (
        [A],
        web(nodeSelector={"zone": "east"}),
        *("PATCH", f"{NODES}/a", {"metadata": {"labels": {"zone": "west"}}}),
    ),
    "pod-affinity": (
        [A, other()],
        pod("p", "1m", **attracted()),
        *("DELETE", f"{PODS}/other?gracePeriodSeconds=0", None),
    ),
    "anti-affinity": (
        [A, pod("other", "1m", on="a")],
        web(**repelled()),
        *("PATCH", f"{PODS}/other", {"metadata": {"labels": {"app": "web"}}}),
    ),
    "topology-spread": ([A, other()], web(**spreading()), "POST", NODES, WEST),
    "host-ports": ([A], web(**listening(80)), "POST", PODS, other(**listening(80))),
    "single-pod-claim": (
        [A, *volume(mode="ReadWriteOncePod")],
        web(**claimed()),
        *("POST", PODS, other(**claimed())),
    ),
}


@pytest.mark.parametrize("rule", CHANGES)
@pytest.mark.parametrize("when", ["in time", "within the grace", "after the pod", "withheld"])
def test_only_a_change_that_it_was_shown_in_time_is_held_against_it(trial, rule, when):
    things, new, method, path, body = CHANGES[rule]
    held = "resource=nodes" if path.startswith(NODES) else "resource=pods"
    options = ["--grace", "1h" if when == "within the grace" else "0"]
    run = trial(
        "scheduler", things, *options, *(["--fault", f"hold {held}"] * (when == "withheld"))
    )
    someone = run.running.client("kubectl")
    if when == "after the pod":
        someone.call("POST", PODS, new)
    someone.call(method, path, body)
    if when != "after the pod":
        someone.call("POST", PODS, new)
    run.client.get(f"{PODS}?fieldSelector=metadata.name=p")
    assert run.bind("p", "a") == 201
    verdict = run.verdict()
    assert [each["check"] for each in verdict["failures"]] == [f"respects-{rule}"] * (
        when == "in time"
    )
    assert counts(verdict, f"respects-{rule}")[1] == ({} if when == "in time" else {EXCUSED: 1})


def test_it_knows_its_own_binds_before_it_is_shown_them(trial):
    things = [A, web(name="q", **repelled()), web()]
    run = trial("scheduler", things, "--fault", "hold resource=pods")
    assert [run.bind("q", "a"), run.bind("p", "a")] == [201, 201]
    assert run.failures()[0].startswith("respects-anti-affinity: default/p")


def test_a_bind_may_overtake_that_of_the_pod_which_it_is_drawn_to(trial):
    run = bound(trial, [A, web(name="q"), pod("p", "1m", **attracted())])
    assert run.bind("q", "a") == 201
    assert run.failures() == []


@pytest.mark.parametrize(("last", "is_wrong"), [("c", False), ("a", True)])
def test_replicas_may_be_bound_in_any_order_but_must_end_up_spread(trial, last, is_wrong):
    run = trial("scheduler", [A, WEST, *(web(name=name, **spreading()) for name in "pqr")])
    assert [run.bind("p", "a"), run.bind("q", "a"), run.bind("r", last)] == [201] * 3
    assert bool(run.failures()) == is_wrong


def test_a_pod_that_is_not_spread_may_have_been_placed_later(trial):
    run = trial("scheduler", [A, WEST, web(name="q"), web(**spreading())])
    assert [run.bind("q", "a"), run.bind("p", "a")] == [201, 201]
    assert run.failures() == []


def test_a_bind_that_was_meant_for_an_earlier_pod_is_not_judged(trial):
    run = trial("scheduler", WRONG["selector"][1], "--api-version", "1.22")
    run.client.call("POST", f"{PODS}/p/binding", binding("p", "a", uid="earlier"))
    assert run.failures() == []


def test_a_volume_that_a_fault_kept_from_it_is_not_held_against_it(trial):
    run = trial(
        "scheduler", WRONG["volume"][1], "--fault", "status code=500 resource=persistentvolumes"
    )
    assert run.client.send("GET", "/api/v1/persistentvolumes").code == 500
    assert run.bind("p", "a") == 201
    assert run.failures() == []


@pytest.mark.parametrize(("release", "is_wrong"), [("1.34", True), ("1.25", False)])
def test_trying_to_bind_a_gated_pod(trial, release, is_wrong):
    run = trial(
        "scheduler", [A, web(schedulingGates=[{"name": "quota"}])], "--api-version", release
    )
    run.bind("p", "a")
    words = (
        "the subject tried to bind default/p to node a, although the pod has the scheduling gate"
    )
    assert run.failures() == [f"respects-gates: {words} quota"] * is_wrong


def test_a_subject_that_binds_the_pods_of_any_name_is_found_out(trial):
    run = bound(trial, UNCLEAR["another-profile"][1])
    probe = "kubetape-canary-0"
    wait_for("the probe", lambda: run.client.send("GET", f"{PODS}/{probe}").code == 200)
    assert run.bind(probe, "a") == 201
    [failure] = run.failures()
    assert failure.startswith("respects-scheduler-name: default/p was bound to node a, although")
