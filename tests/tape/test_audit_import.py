"""Audit logs as the clouds export them, damaged, out of order, and without their answers."""

import gzip
import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from harness import binding, configmap, exported, kubetape, manifest, node, pod
from lib.client import Json
from recording import events, info, reasons, state

SUCCESS = {"kind": "Status", "apiVersion": "v1", "status": "Success"}
KUBELET = {"userAgent": "kubelet/v1.34.3", "level": "Request"}
NAMELESS = {"kind": "PartialObjectMetadata", "metadata": {"resourceVersion": "9"}}
UNSHOWN = "the audit log does not show all that happened"


def moment(seconds: float) -> str:
    time = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def stored(thing: Json, revision: int, **metadata: object) -> Json:
    identity = {"uid": f"uid-{thing['metadata']['name']}", "resourceVersion": str(revision)}
    return thing | {"metadata": thing["metadata"] | identity | metadata}


def entry(
    at: float,
    verb: str,
    target: str,
    request: object = None,
    response: object = None,
    took: float = 0.001,
    **more: object,
) -> Json:
    """With its members in kube-apiserver's order. `target` is RESOURCE[/NAME[/SUBRESOURCE]]."""
    path = target.partition("?")[0].split("/")
    reference = dict(zip(("resource", "name", "subresource"), path, strict=False))
    event = {
        "kind": "Event",
        "apiVersion": "audit.k8s.io/v1",
        "level": "RequestResponse",
        "auditID": f"id-{at}-{target}",
        "stage": "ResponseComplete",
        "requestURI": f"/api/v1/namespaces/default/{target}",
        "verb": verb,
        "userAgent": "kubectl/v1.34.3",
        "objectRef": reference | {"namespace": "default", "apiVersion": "v1"},
        "responseStatus": {"code": 200},
        "requestObject": request,
        "responseObject": response,
        "requestReceivedTimestamp": moment(at - took),
        "stageTimestamp": moment(at),
    } | more
    return {key: value for key, value in event.items() if value is not None}


def line(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def lines(values: list[object]) -> str:
    return "".join(f"{line(value)}\n" for value in values)


def imports(given: str | bytes | list[object], code: int = 0) -> str:
    text = lines(given) if isinstance(given, list) else given
    Path("in").write_bytes(text if isinstance(text, bytes) else text.encode())
    Path("t.tape").unlink(missing_ok=True)
    return kubetape("tape", "import", "in", "-o", "t.tape", code=code).stderr


def created(at: float, thing: Json, revision: int, **more: object) -> Json:
    target = f"{thing['kind'].lower()}s/{thing['metadata']['name']}"
    return entry(at, "create", target, thing, stored(thing, revision), **more)


STORY = [
    created(1, pod("web", terminationGracePeriodSeconds=30, hostname="café"), 1),
    created(2, pod("job"), 2),
    entry(3, "create", "pods/web/binding", binding("web", "a"), SUCCESS),
    entry(4, "patch", "pods/web/status", {"status": {"phase": "Running"}}, **KUBELET),
    entry(5, "delete", "pods/web", stage="RequestReceived", responseStatus=None),
    entry(5, "delete", "pods/web", responseStatus={"code": 409}),
    created(6, pod("dry"), 3, requestURI="/api/v1/namespaces/default/pods?a=b&dryRun=All"),
    entry(8, "create", "pods/job/eviction", manifest("Eviction", "job", "policy/v1"), SUCCESS),
]
LISTED = {"kind": "PodList", "apiVersion": "v1", "items": [STORY[0]["responseObject"]]}
TOLD = [("ADDED", "web"), ("ADDED", "job"), ("MODIFIED", "web"), ("MODIFIED", "web")]
TOLD.append(("DELETED", "job"))


def cloudwatch(log: list[Json]) -> list[Json]:
    messages = ["I0101 00:00:00.000000 1 leaderelection.go:250] {attempting}", *map(line, log)]
    return [{"timestamp": 1735689600000, "message": message} for message in messages]


def subscription(log: list[Json]) -> bytes:
    control = {"messageType": "CONTROL_MESSAGE", "logGroup": "", "logEvents": [{"message": "CWL"}]}
    data = {"messageType": "DATA_MESSAGE", "logGroup": "/aws/eks/shop/cluster"}
    batches = (data | {"logEvents": cloudwatch(part)} for part in (log[:3], log[3:]))
    return b"".join(gzip.compress(line(batch).encode()) for batch in (control, *batches))


def insights(log: list[Json], matched: int = 0) -> str:
    rows = [[{"field": "@ptr", "value": "x"}, {"field": "@message", "value": line(e)}] for e in log]
    statistics = {"recordsMatched": float(matched or len(log))}
    return json.dumps({"results": rows[::-1], "statistics": statistics, "status": "Complete"})


def with_doubles(value: object) -> object:
    return json.loads(json.dumps(value), parse_int=float)


def gke(event: Json, cluster: str = "shop") -> Json:
    reference, code = event["objectRef"], event.get("responseStatus", {}).get("code", 200)
    is_inside = reference.get("namespace") and reference["resource"] != "namespaces"
    path = [
        reference.get("apiGroup", "core"),
        reference["apiVersion"],
        *(("namespaces", reference["namespace"]) if is_inside else ()),
        *(reference[key] for key in ("resource", "name", "subresource") if key in reference),
    ]
    payload = {
        "@type": "type.googleapis.com/google.cloud.audit.AuditLog",
        "serviceName": "k8s.io",
        "methodName": f"io.k8s.core.v1.{reference['resource']}.{event['verb']}",
        "resourceName": "/".join(path),
        "requestMetadata": {"callerSuppliedUserAgent": event["userAgent"]},
        "status": {} if code < 300 else {"code": 10.0, "message": "refused"},
    }
    for name in ("request", "response"):
        if isinstance(body := event.get(f"{name}Object"), dict):
            payload[name] = {"@type": "core.k8s.io/v1.Thing", **with_doubles(body)}
    return {
        "insertId": event["auditID"],
        "labels": {"command.gke.io/dryRun": "All"} if "dryRun" in event["requestURI"] else {},
        "operation": {"first": True, "last": event["stage"] == "ResponseComplete"},
        "protoPayload": payload,
        "resource": {"type": "k8s_cluster", "labels": {"cluster_name": cluster}},
        "timestamp": event["stageTimestamp"],
    }


def bigquery(event: Json) -> Json:
    row = gke(event)
    payload = row.pop("protoPayload")
    for name in payload.keys() & {"request", "response"}:
        payload[f"{name}Json"] = line(payload.pop(name))
    payload["status"] = {key: str(value) for key, value in payload["status"].items()}
    row["labels"] = {
        k.replace(".", "_").replace("/", "_").lower(): v for k, v in row["labels"].items()
    }
    time = row["timestamp"].replace("T", " ").replace("Z", " UTC")
    return row | {"protopayload_auditlog": payload, "timestamp": time}


def aks(event: Json, cluster: str = "SHOP") -> Json:
    source = f"/SUBSCRIPTIONS/0/MANAGEDCLUSTERS/{cluster}"
    properties = {"log": f"{line(event)}\n", "stream": "stdout"}
    return {"category": "kube-audit", "resourceId": source, "properties": properties}


def aks_row(event: Json, spell: Callable[[object], object] = lambda cell: cell) -> Json:
    renamed = {
        "AuditId": "auditID",
        "RequestUri": "requestURI",
        "RequestReceivedTime": "requestReceivedTimestamp",
        "StageReceivedTime": "stageTimestamp",
    }
    others = "Level Stage Verb UserAgent ObjectRef ResponseStatus RequestObject ResponseObject"
    columns = renamed | {name: name[0].lower() + name[1:] for name in others.split()}
    return {column: spell(event.get(member)) for column, member in columns.items()}


def as_az_prints(cell: object) -> str:
    return line(cell) if isinstance(cell, dict | list) else str(cell)


def aks_table(log: list[Json]) -> str:
    rows = [aks_row(e, lambda cell: cell and as_az_prints(cell)) for e in log]
    columns = [{"name": name, "type": "string"} for name in rows[0]]
    return line({"tables": [{"columns": columns, "rows": [list(row.values()) for row in rows]}]})


def webhook(log: list[Json]) -> str:
    items = [{k: v for k, v in e.items() if k not in ("kind", "apiVersion")} for e in log]
    batch = {"kind": "EventList", "apiVersion": "audit.k8s.io/v1", "metadata": {}}
    return line(batch | {"items": items[:4]}) + line(batch | {"items": items[2:]})


EXPORTS: dict[str, Callable[[list[Json]], str | bytes]] = {
    "newest first, twice": lambda log: lines(log[::-1] * 2),
    "gzip": lambda log: gzip.compress(lines(log).encode()),
    "gzip of UTF-16": lambda log: gzip.compress(lines(log).encode("utf-16")),
    "webhook": webhook,
    "kubectl logs --prefix": lambda log: "".join(
        f"[pod/api] {e['message']}\n" for e in cloudwatch(log)
    ),
    "filter-log-events": lambda log: json.dumps({"events": cloudwatch(log)}, indent=4),
    "filter-log-events --query": lambda log: json.dumps(list(map(line, log)), indent=4),
    "filter-log-events | jq": lambda log: lines(list(map(line, log))),
    "filter-log-events --output text": lambda log: "".join(
        f"EVENTS\t7\t{line(e)}\t9\n" for e in log
    ),
    "logs insights": insights,
    "logs insights console": lambda log: json.dumps([{"@message": e} for e in log], indent=2),
    "s3 export": lambda log: gzip.compress(
        "".join(f"{moment(9)} {line(e)}\n" for e in log).encode()
    ),
    "subscription": subscription,
    "gcloud logging read": lambda log: json.dumps(list(map(gke, log))[::-1], indent=2),
    "cloud storage sink": lambda log: lines(list(map(gke, log))),
    "entries.list": lambda log: line({"entries": list(map(gke, log))}),
    "bigquery sink": lambda log: lines(list(map(bigquery, log))),
    "aks storage account": lambda log: lines(list(map(aks, log))).replace("\n", "\r\n"),
    "event hubs": lambda log: line({"records": list(map(aks, log))}),
    "AzureDiagnostics": lambda log: line(
        [{"Category": "kube-audit", "log_s": line(e)} for e in log]
    ),
    "AKSAudit": lambda log: lines(list(map(aks_row, log))),
    "AKSAudit by az": lambda log: json.dumps([aks_row(e, as_az_prints) for e in log], indent=2),
    "AKSAudit by the API": aks_table,
}


@pytest.mark.parametrize("form", EXPORTS)
def test_an_export_gives_the_tape_of_the_plain_log(form):
    imports(STORY)
    plain = kubetape("tape", "export", "t.tape").stdout
    assert events() == TOLD
    assert (state()["web"]["spec"]["nodeName"], state()["web"]["status"]["phase"]) == (
        "a",
        "Running",
    )
    imports(EXPORTS[form](STORY))
    assert kubetape("tape", "export", "t.tape").stdout == plain
    assert reasons() == []


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([gke(STORY[0]), gke(STORY[1], "bank")], "export only one"),
        ([aks(STORY[0]), aks(STORY[1], "BANK")], "export only one"),
        ([gke(STORY[0])["protoPayload"]], "lacks its time"),
        ([{"AuditId": "1", "Verb": "create"}], "lacks the column Stage"),
        ([{"results": [[{"field": "verb", "value": "get"}]]}], "fields @message"),
        ([{"events": cloudwatch([])}], "none of its 1 entries is a whole audit event"),
        ("---\ninsertId: a\n", "in:1: this is YAML"),
        ("TimeGenerated,Level,AuditId,Stage\n", "in:1: this is CSV"),
        ('@timestamp,@message\n1,"{""auditID"":""1""}"\n', "in:2: this is CSV"),
        (json.dumps(STORY, indent=1)[:-200], "in:1: "),
        (line(node("a"))[:50] + "\n" + lines(STORY), "in:1: "),
        ("a note\n" + lines([node("a")]), "in:1: "),
        (gzip.compress(lines(STORY).encode(), mtime=0)[:-20], "gzip is cut short"),
        (gzip.compress(lines(STORY).encode(), mtime=0) + b"{}\n", "zcat -f"),
        (lines(STORY).encode() + gzip.compress(lines(STORY).encode(), mtime=0), "zcat -f"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_an_input_that_cannot_be_used_is_refused_by_its_cause(given, cause):
    assert cause in imports(given, code=2)
    assert not Path("t.tape").exists()


@pytest.mark.parametrize(
    "given",
    [insights(STORY, 20000), line({"events": cloudwatch(STORY), "NextToken": "x"})],
    ids=len,
)
def test_an_export_that_stopped_at_its_limit_is_a_problem(given):
    assert "more results than it holds" in imports(given)
    assert "more results than it holds" in info()["problems"][0]


def test_an_entry_may_be_cut_short_anywhere():
    """Also in a message, as CloudWatch does, or with the next in the same line, as after a kill."""
    whole = line(created(2.5, pod("lost"), 9))
    ways = (lambda part: f"{part}\n", lambda part: part, lambda part: lines([{"message": part}]))
    for number, size in enumerate([*range(1, len(whole), 89), len(whole) - 1]):
        said = imports(lines(STORY[:2]) + ways[number % 3](whole[:size]) + lines(STORY[2:]))
        assert "1 of the log's entries is cut short" in said, size
        is_usable = size >= whole.index(',"requestReceivedTimestamp"')
        assert events() == TOLD[:2] + [("ADDED", "lost")] * is_usable + TOLD[2:], size
        assert [resource for resource, _ in reasons()] == ["pods"] * (not is_usable), size


@pytest.mark.parametrize("wrap", [lambda event: event, gke, aks], ids=["plain", "gke", "aks"])
def test_so_may_the_first(wrap: Callable[[Json], Json]) -> None:
    whole = line(wrap(created(0.5, pod("lost"), 9, annotations={"a": "b"})))
    for part in (whole[:1], whole[:12], whole[:30], whole[whole.rindex('{"') :], whole[150:]):
        imports(f"{part}\n{lines(list(map(wrap, STORY)))}")
        assert events() == TOLD, part
        if whole.startswith(part):
            assert reasons() == [("pods", "an entry of the audit log is cut short")], part


def test_what_is_left_of_an_entry_is_used_and_a_whole_copy_is_better():
    web = stored(pod("web"), 1)
    deletion = line(entry(2, "delete", "pods/web", {"gracePeriodSeconds": 0}, web))
    imports(lines(STORY[:1]) + deletion[: deletion.index('"responseObject"') + 30])
    assert (events(), reasons()) == ([("ADDED", "web"), ("DELETED", "web")], [])
    imports(line(STORY[0])[:150] + "\n" + lines(STORY))
    assert (events(), reasons()) == (TOLD, [])
    imports(line(STORY[0])[250:] + "\n" + lines(STORY))
    assert (events(), reasons()) == (TOLD, [("pods", "an entry of the audit log is cut short")])


@pytest.mark.parametrize(
    ("write", "problem"),
    [
        (entry(3, "patch", "pods/web", level="Metadata"), "1 write is missing"),
        (entry(3, "patch", "pods/web", *["skipped-too-big-size-object"] * 2), "1 write is missing"),
        (entry(3, "patch", "pods/other/status", {"status": {}}, **KUBELET), "1 write is missing"),
        (entry(3, "create", "pods/other", pod("other"), level="Request"), "1 write is missing"),
        (entry(3, "patch", "pods/web", [{"op": "remove", "path": "/a"}]), "1 write is missing"),
        (entry(3, "patch", "pods/web", None, NAMELESS), "1 write is missing"),
        (gke(entry(3, "deletecollection", "pods", {})), "1 write is missing"),
        (entry(3, "delete", "pods/web", responseStatus={"code": 504}), "may have taken effect"),
        (entry(3, "patch", "pods/web", stage="RequestReceived"), "may have taken effect"),
        (entry(3, "delete", "pods/web", level="Metadata"), "1 write was guessed"),
        (gke(entry(3, "deletecollection", "pods", None, LISTED)), "1 write was guessed"),
        (entry(3, "patch", "pods/web", {"spec": {"containers": [{"name": "b"}]}}), "was guessed"),
    ],
)
def test_what_the_log_cannot_tell_is_a_gap_and_a_problem(write, problem):
    assert problem in imports([STORY[0], write])
    assert problem in info()["problems"][0]
    assert reasons() == [("pods", UNSHOWN)]
    assert "is whole" in kubetape("tape", "verify", "t.tape").stdout


def test_a_log_without_a_dump_says_what_it_lacks():
    assert "those that it never shows are missing" in imports(STORY)
    imports([stored(node("a"), 1), *STORY])
    assert info()["problems"] == []


def test_requests_that_overlap_may_be_logged_in_any_order():
    bind = entry(1.9, "create", "pods/web/binding", binding("web", "a"), SUCCESS)
    imports([bind, created(2, pod("web"), 1, took=0.5)])
    assert (state()["web"]["spec"]["nodeName"], reasons()) == ("a", [])
    labelled = entry(2, "update", "pods/web", None, stored(pod("web"), 2, labels={"a": "b"}), 0.5)
    imports([created(1, pod("web"), 1), bind, labelled])
    assert (state()["web"]["spec"]["nodeName"], state()["web"]["metadata"]["labels"]) == (
        "a",
        {"a": "b"},
    )
    removal = SUCCESS | {"details": {"uid": "uid-c"}}
    deletion = entry(1.9, "delete", "configmaps/c", None, removal, responseStatus=removal)
    imports([deletion, created(2, configmap("c"), 1, took=0.5)])
    assert (events(), reasons()) == ([("ADDED", "c"), ("DELETED", "c")], [])
    eviction = entry(3, "create", "pods/web/eviction", {"kind": "Eviction"}, SUCCESS, took=1)
    successor = entry(2.5, "create", "pods/web", None, stored(pod("web"), 3, uid="second"))
    imports([created(1, pod("web"), 1), successor, eviction])
    assert state()["web"]["metadata"]["uid"] == "second"


def test_a_dump_that_was_taken_late_is_not_undone():
    dumped = stored(pod("job", phase="Succeeded"), 9, uid="new", creationTimestamp=moment(20))
    imports([dumped, *STORY])
    assert (state()["job"]["metadata"]["uid"], reasons()) == ("new", [])


@pytest.mark.parametrize("level", ["Metadata", "RequestResponse"])
def test_an_object_that_outlives_its_supposed_deletion_comes_back(level):
    """1.22 leaves some options out at any level."""
    dry = entry(2, "delete", "configmaps/c", level=level, responseStatus=SUCCESS)
    later = entry(3, "update", "configmaps/c", None, stored(configmap("c"), 2))
    imports([created(1, configmap("c"), 1), dry, later])
    assert (list(state()), reasons()) == (["c"], [("configmaps", UNSHOWN)])


def test_events_expire_an_hour_after_their_last_write():
    old, renewed = (manifest("Event", name, metadata={"namespace": "default"}) for name in "ab")
    again = entry(3000, "update", "events/b", None, stored(renewed, 3))
    imports([created(1, old, 1), created(2, renewed, 2), again, created(5000, pod("p"), 4)])
    assert set(state()) == {"b", "p"}
    assert [e["time"][11:19] for e in exported("t.tape") if e["type"] == "DELETED"] == ["01:00:01"]
    assert "taken to expire" in info()["problems"][0]


def test_a_custom_resource_is_no_review_by_its_name():
    review = manifest("Review", "r", "example.com/v1", metadata={"namespace": "default"})
    reference = {"resource": "reviews", "apiGroup": "example.com", "apiVersion": "v1"}
    imports([created(1, review, 1, objectRef=reference)])
    assert events() == [("ADDED", "r")]


@pytest.mark.parametrize("way", ["merge patch", "JSON patch", "update", "first seen"])
def test_the_string_data_of_a_write_becomes_data(way: str) -> None:
    secret = manifest("Secret", "s", metadata={"namespace": "default"}, data={"a": "b25l"})
    more = {"stringData": {"b": "two"}}
    verb, body = {
        "merge patch": ("patch", more),
        "JSON patch": ("patch", [{"op": "add", "path": "/stringData", "value": {"b": "two"}}]),
    }.get(way, ("update", stored(secret, 1) | more))
    earlier = [] if way == "first seen" else [created(1, secret, 1)]
    imports([*earlier, entry(2, verb, "secrets/s", body, level="Request")])
    assert set(state()["s"]["data"]) == {"a", "b"}
    assert "stringData" not in state()["s"]


@pytest.mark.parametrize("odd", [{"data": "x"}, {"data": None}, {"stringData": {"b": [None]}}])
def test_string_data_that_no_server_would_take_does_no_harm(odd: Json) -> None:
    secret = manifest("Secret", "s", metadata={"namespace": "default"}, stringData={"b": None})
    imports([entry(2, "update", "secrets/s", stored(secret, 1) | odd, level="Request")])
    assert events() == [("ADDED", "s")]


def test_a_patch_is_applied_before_redaction_and_its_result_is_redacted():
    secret = manifest("Secret", "s", metadata={"namespace": "default"}, data={"a": "b25l"})
    steps = [{"op": "test", "path": "/data/a", "value": "b25l"}]
    steps.append({"op": "add", "path": "/data/b", "value": "dHdv"})
    imports([created(1, secret, 1), entry(2, "patch", "secrets/s", steps, level="Request")])
    assert (set(state()["s"]["data"]), reasons()) == ({"a", "b"}, [])
    assert not {"b25l", "dHdv"} & set(state()["s"]["data"].values())
