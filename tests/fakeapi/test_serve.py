"""`serve`: its connections, its watches, and what it loads."""

import codecs
import contextlib
import json
import os
import random
import socket
import stat
import subprocess
from itertools import product
from urllib.parse import quote, urlsplit

import h2.connection
import h2.events
import pytest

from differential.samples import sample
from harness import (
    DEFINITIONS,
    MAPS,
    PODS,
    STREAMING,
    Running,
    binding,
    brief,
    configmap,
    definition,
    kubetape,
    manifest,
    names,
    pod,
    real,
    take,
    version_of,
)
from lib.releases import NEWEST, RELEASES, minor


def connect(client, protocol="http/1.1"):
    address = urlsplit(client.url)
    client.context.set_alpn_protocols([protocol])
    plain = socket.create_connection((address.hostname, address.port), timeout=60)
    connection = client.context.wrap_socket(plain, server_hostname=address.hostname)
    client.context.set_alpn_protocols(["http/1.1"])
    assert connection.selected_alpn_protocol() == protocol
    return connection


def exchange(client, request):
    with connect(client) as connection:
        connection.sendall(
            request.replace(b"AUTH", f"Authorization: Bearer {client.token}".encode())
        )
        return connection.makefile("rb").read()


def test_the_kubeconfig_is_private_and_its_token_is_needed(fake):
    assert stat.S_IMODE(fake.kubeconfig.stat().st_mode) == 0o600
    for token in ("", "Bearer ", f"Bearer {fake.token}x", f"Basic {fake.token}"):
        assert fake.send("GET", "/healthz", headers={"Authorization": token}).code == 401


def test_without_a_path_it_says_where_the_kubeconfig_is(tmp_path):
    running = Running(tmp_path / "run", "serve")
    running.says("KUBECONFIG=")
    path = running.stderr.partition("KUBECONFIG=")[2].strip()
    assert os.path.exists(path)
    running.stop()
    assert not os.path.exists(path)


def test_a_port_in_use_is_named(fake):
    address = urlsplit(fake.url).netloc
    assert (
        f"cannot listen on {address}: Address already in use"
        in kubetape("serve", "--listen", address, code=3).stderr
    )


def test_http1_takes_chunks_pipelines_and_long_lines(fake):
    body = json.dumps(configmap("c")).encode()
    answers = exchange(
        fake,
        b"POST %s HTTP/1.1\r\nAUTH\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n"
        % MAPS.encode()
        + b"3\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (body[:3], len(body) - 3, body[3:])
        + b"HEAD /healthz HTTP/1.1\r\nAUTH\r\n\r\n"
        + b"GET %s/c?x=%s HTTP/1.1\r\nAUTH\r\nConnection: close\r\n\r\n"
        % (MAPS.encode(), b"x" * 30000),
    )
    codes = [part[:3] for part in answers.split(b"HTTP/1.1 ")[1:]]
    assert codes == [b"100", b"201", b"200", b"200"]


def test_nonsense_gets_a_refusal_and_harms_nobody(fake):
    assert exchange(fake, b"\x00\x01 what\r\n\r\n").startswith(b"HTTP/1.1 400")
    address = urlsplit(fake.url)
    with socket.create_connection((address.hostname, address.port), timeout=60) as plain:
        plain.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert b"HTTP" not in plain.makefile("rb").read()
    assert "256 levels" in fake.send("POST", MAPS, b"[" * 100000).json["message"]
    assert fake.send("GET", f"{MAPS}/%zz").code == 400
    assert fake.send("GET", "/healthz").code == 200


def test_http2_carries_watches_beside_a_large_body(fake):
    session = h2.connection.H2Connection()
    session.initiate_connection()

    def open_stream(method, path):
        number = session.get_next_available_stream_id()
        head = [(":method", method), (":path", path), (":scheme", "https"), (":authority", "x")]
        session.send_headers(
            number, [*head, ("authorization", f"Bearer {fake.token}")], end_stream=method == "GET"
        )
        return number

    watches = [open_stream("GET", f"{MAPS}?watch=1") for _ in range(20)]
    upload = open_stream("POST", MAPS)
    unsent = json.dumps({**configmap("big"), "data": {"a": "x" * 900_000}}).encode()
    received = dict.fromkeys([*watches, upload], b"")
    with connect(fake, "h2") as connection:
        while not all(body.endswith(b"\n") for body in received.values()):
            while unsent and (size := min(session.local_flow_control_window(upload), 16384)):
                session.send_data(upload, unsent[:size], end_stream=len(unsent) <= size)
                unsent = unsent[size:]
            connection.sendall(session.data_to_send())
            for event in session.receive_data(connection.recv(1 << 16)):
                if isinstance(event, h2.events.DataReceived):
                    received[event.stream_id] += event.data
                    session.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
    assert all(
        json.loads(received[number])["object"] == json.loads(received[upload]) for number in watches
    )


def test_a_watch_resumes_from_a_version(fake):
    versions = [
        fake.call("POST", MAPS, configmap(name))["metadata"]["resourceVersion"] for name in "abc"
    ]
    with fake.watch(f"{MAPS}?resourceVersion={versions[0]}") as watch:
        fake.call("DELETE", f"{MAPS}/a")
        assert take(watch, 3) == [("ADDED", "b"), ("ADDED", "c"), ("DELETED", "a")]


def test_a_streaming_list_ends_with_its_bookmark(fake):
    fake.call("POST", MAPS, configmap("a"))
    version = version_of(fake, MAPS)
    with fake.watch(f"{MAPS}?{STREAMING}") as watch:
        fake.call("POST", MAPS, configmap("b"))
        first, bookmark, later = (next(watch) for _ in range(3))
    assert [brief(first), brief(later)] == [("ADDED", "a"), ("ADDED", "b")]
    assert bookmark["type"] == "BOOKMARK"
    assert bookmark["object"]["metadata"] == {
        "resourceVersion": version,
        "annotations": {"k8s.io/initial-events-end": "true"},
    }


def test_a_narrow_watch_gets_live_what_it_would_get_catching_up(fake):
    """Only a live change is routed by node, name and namespace."""
    everywhere = "/api/v1/pods?fieldSelector="
    paths = [
        f"{everywhere}spec.nodeName%3Da",
        f"{everywhere}spec.nodeName%3Db",
        f"{everywhere}spec.nodeName%3D",
        f"{everywhere}spec.nodeName!%3Da",
        f"{everywhere}metadata.name%3Dp",
        f"{PODS}?fieldSelector=spec.nodeName%3Da,metadata.name%3Dq",
        "/api/v1/namespaces/kube-system/pods?fieldSelector=",
    ]
    since = f"&resourceVersion={version_of(fake, PODS)}"
    with contextlib.ExitStack() as stack:
        live = [stack.enter_context(fake.watch(path + since)) for path in paths]
        for namespace, name, target in product(("default", "kube-system"), "pq", "ab"):
            pods = f"/api/v1/namespaces/{namespace}/pods"
            fake.call("POST", pods, pod(name, metadata={"namespace": namespace}))
            fake.call("POST", f"{pods}/{name}/binding", binding(name, target))
            fake.call("DELETE", f"{pods}/{name}?gracePeriodSeconds=0")
        late = [
            stack.enter_context(fake.watch(f"{path}{since}&timeoutSeconds=1")) for path in paths
        ]
        for watch, wanted in zip(live, map(list, late), strict=True):
            assert wanted
            assert [next(watch) for _ in wanted] == wanted


def test_a_narrow_watch_outlasts_a_history_of_changes_for_others(serve):
    fake = serve("--history", "5")
    with fake.watch(f"{MAPS}?fieldSelector=metadata.name%3Dmine") as watch:
        for name in [*(f"other-{number}" for number in range(20)), "mine"]:
            fake.call("POST", MAPS, configmap(name))
        assert take(watch, 1) == [("ADDED", "mine")]


def test_a_watch_that_times_out_leaves_a_bookmark(fake):
    version = version_of(fake, PODS)
    with fake.watch(
        f"{PODS}?resourceVersion={version}&timeoutSeconds=1&allowWatchBookmarks=true"
    ) as watch:
        later = fake.call("POST", MAPS, configmap("elsewhere"))["metadata"]["resourceVersion"]
        events = list(watch)
    assert [event["type"] for event in events] == ["BOOKMARK"]
    assert events[0]["object"]["metadata"]["resourceVersion"] in (version, later)


def test_history_holds_ten_thousand_revisions_and_then_says_410(fake):
    first = fake.call("POST", MAPS, configmap("c"))["metadata"]["resourceVersion"]
    fake.call("POST", MAPS, configmap("d"))
    token = fake.get(f"{MAPS}?limit=1")["metadata"]["continue"]
    for number in range(9999):
        fake.call("PATCH", f"{MAPS}/c", {"data": {"n": str(number)}})
    with fake.watch(f"{MAPS}?resourceVersion={first}") as watch:
        assert take(watch, 10000)[-1] == ("MODIFIED", "c")
    for name in "ef":
        fake.call("POST", MAPS, configmap(name))
    with fake.watch(f"{MAPS}?resourceVersion={first}") as watch:
        [event] = watch
    assert (event["type"], event["object"]["code"], event["object"]["reason"]) == (
        "ERROR",
        410,
        "Expired",
    )
    assert fake.send("GET", f"{MAPS}?limit=1&continue={token}").code == 410


def test_a_watcher_that_stops_reading_is_told_410_and_skips_nothing(serve):
    fake = serve("--history", 5)
    fake.call("POST", MAPS, configmap("c"))
    with fake.watch(MAPS) as watch:
        for number in range(60):
            fake.call("PATCH", f"{MAPS}/c", {"data": {"n": str(number), "padding": "x" * 900_000}})
        *events, last = watch
    assert last["object"]["code"] == 410
    assert [event["object"]["data"]["n"] for event in events[1:]] == [
        str(n) for n in range(len(events) - 1)
    ]


def test_a_watch_ends_with_its_definition(fake):
    path = "/apis/example.com/v1/widgets"
    fake.call("POST", DEFINITIONS, definition("widgets", "Widget", "Cluster"))
    assert fake.get("/apis")["groups"][-1]["name"] == "example.com"
    with fake.watch(path) as watch:
        fake.call("POST", path, manifest("Widget", "w", "example.com/v1"))
        fake.call("DELETE", f"{DEFINITIONS}/widgets.example.com")
        assert [brief(event) for event in watch] == [("ADDED", "w"), ("DELETED", "w")]
    assert fake.send("GET", "/apis/example.com").code == 404


def test_a_definition_goes_when_a_second_deletion_frees_its_last_object(fake):
    path, defined = "/apis/example.com/v1/widgets", f"{DEFINITIONS}/widgets.example.com"
    fake.call("POST", DEFINITIONS, definition("widgets", "Widget", "Cluster"))
    fake.call("POST", path, manifest("Widget", "w", "example.com/v1"))
    fake.call("DELETE", f"{path}/w?propagationPolicy=Orphan")
    fake.call("DELETE", defined)
    assert fake.send("GET", defined).code == 200
    fake.call("DELETE", f"{path}/w?propagationPolicy=Background")
    assert fake.send("GET", defined).code == 404


def test_older_versions_are_answered_but_not_advertised(serve):
    old = "/apis/extensions/v1beta1/namespaces/default/replicasets"
    fake = serve()
    fake.call(
        "POST",
        "/apis/apps/v1/namespaces/default/replicasets",
        sample("ReplicaSet", "r"),
    )
    assert fake.get(f"{old}/r")["apiVersion"] == "extensions/v1beta1"
    assert "extensions" not in [group["name"] for group in fake.get("/apis")["groups"]]
    assert serve("--api-version", "1.34").send("GET", old).code == 404


@pytest.mark.parametrize("number", sorted({minor(release) for release in RELEASES}))
def test_every_release_serves_what_it_advertises(serve, number):
    fake = serve("--api-version", f"1.{number}")
    assert fake.get("/version")["minor"] == str(number)
    versions = [
        v["groupVersion"] for group in fake.get("/apis")["groups"] for v in group["versions"]
    ]
    for root in ["/api/v1", *(f"/apis/{version}" for version in versions)]:
        for resource in fake.get(root)["resources"]:
            if "list" in resource["verbs"]:
                assert fake.get(f"{root}/{resource['name']}")["kind"] == resource["kind"] + "List"
    assert ("enableServiceLinks" in fake.call("POST", PODS, pod("p"))["spec"]) == (number > 9)


def test_manifests_load_in_any_order_and_keep_what_they_say(serve, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.yaml").write_text(
        "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w, namespace: new}\n"
        "base: &base {mode: 0644, enabled: yes, text: '1'}\nspec: {<<: *base, text: two}\n---\n",
        encoding="utf-16",
    )
    dump = {
        "kind": "List",
        "items": [
            pod("p", on="a", metadata={"uid": "kept"}),
            definition("widgets", "Widget"),
            manifest("Namespace", "default"),
        ],
    }
    (tmp_path / "in/b.json").write_text(json.dumps(dump, indent=2))
    fake = serve("--load", tmp_path / "in")
    assert fake.get("/apis/example.com/v1/namespaces/new/widgets/w")["spec"] == {
        "mode": 420,
        "enabled": True,
        "text": "two",
    }
    [loaded] = fake.get(PODS)["items"]
    assert (loaded["metadata"]["uid"], loaded["status"]["phase"]) == ("kept", "Running")
    assert "new" in names(fake.get("/api/v1/namespaces")["items"])


@pytest.mark.xdist_group("oracle")
def test_a_dump_of_a_real_cluster_loads_as_it_is(oracle, start, tmp_path):
    shop = "/api/v1/namespaces/dumped"
    oracle.call("POST", "/api/v1/namespaces", manifest("Namespace", "dumped"))
    paths = [f"{shop}/{plural}" for plural in ("pods", "services", "secrets")]
    for path, kind in zip(paths, ("Pod", "Service", "Secret"), strict=True):
        oracle.call("POST", path, sample(kind))
    oracle.call("PATCH", f"{shop}/pods/x/status", {"status": {"phase": "Running"}})
    kubectl = [real(NEWEST, "kubectl"), f"--kubeconfig={oracle.kubeconfig}", "--cache-dir=cache"]
    words = ["get", "-ndumped", "po,svc,secrets", "-oyaml", "--show-managed-fields"]
    dump = subprocess.check_output([*kubectl, *words])
    (tmp_path / "dump").write_bytes(codecs.BOM_UTF8 + dump.replace(b"\n", b"\r\n"))
    with (tmp_path / "dump").open() as given:
        fake = start("serve", "--load", "-", stdin=given).client()
    for path in paths:
        theirs, ours = (client.get(f"{path}/x") for client in (oracle, fake))
        theirs["metadata"]["resourceVersion"] = ours["metadata"]["resourceVersion"]
        assert ours == theirs


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("kind: Pod\nkind: Node", "is a --- missing between two objects?"),
        ("{apiVersion: v1, kind: List, items: {}}", 'in.yaml:1: a List needs "items"'),
        ("a: {{ .Values.a }}", "line 1 has a template's {{"),
        ('{"kind": "List", "items": []}\n---\n\n[', "in.yaml:5: did not find"),
        ("a: [1\nb: 2", "in.yaml:2: did not find expected"),
        ("a: &a [*a]", "in.yaml:1: the alias *a has no complete anchor"),
        (
            "a: &a [x, x, x, x]\n"
            + "".join(f"{'b' * n}: &a [*a, *a, *a, *a]\n" for n in range(1, 30)),
            "aliases expand",
        ),
        ("\n\nkind: Pod", "in.yaml:3: this is no Kubernetes object"),
        ("{apiVersion: v1, kind: Deployment}", "apps/v1 has Deployment"),
        (
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, date: {}}",
            'ConfigMap has no field "date"',
        ),
        (
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: 1}}",
            "data.a: it must be a string",
        ),
    ],
)
def test_a_bad_manifest_is_named_and_nothing_starts(tmp_path, text, complaint):
    (tmp_path / "in.yaml").write_text(text)
    assert (
        complaint in kubetape("serve", "--load", "in.yaml", "--", "touch", "started", code=2).stderr
    )
    assert not (tmp_path / "started").exists()


def test_lists_by_node_and_by_name_follow_every_change(serve):
    """Many lists by node are answered from an index, which the short history lets fall behind."""
    client, choices = serve("--history", "30"), random.Random(1)

    def listed(path, selector):
        page = client.get(f"{path}?fieldSelector={selector}&limit=2")
        items = page["items"]
        while token := page["metadata"].get("continue"):
            page = client.get(f"{path}?fieldSelector={selector}&limit=2&continue={quote(token)}")
            items += page["items"]
        return items

    for changes in [20, 3, 3, 3, 60, 3, 3, 3] * 2:
        for _ in range(changes):
            space, name = choices.choice(["default", "kube-public"]), f"p{choices.randrange(12)}"
            path, node = f"/api/v1/namespaces/{space}/pods", choices.choice(["a", "ab"])
            thing = pod(name, on=choices.choice([node, None]), metadata={"namespace": space})
            if client.send("POST", path, thing).code != 409:
                continue
            if client.send("POST", f"{path}/{name}/binding", binding(name, node)).code == 409:
                client.call("DELETE", f"{path}/{name}?gracePeriodSeconds=0")
        for path in (PODS, "/api/v1/pods"):
            everything = client.get(path)["items"]
            for node in ("a", "ab"):
                wanted = [each for each in everything if each["spec"].get("nodeName") == node]
                assert listed(path, f"spec.nodeName={node}") == wanted
            wanted = [each for each in everything if each["metadata"]["name"] == "p1"]
            assert listed(path, "metadata.name=p1") == wanted
