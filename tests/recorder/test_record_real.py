"""Recording, deploying and importing against one real apiserver, with RBAC and an audit log."""

import json
import re
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
import yaml

import tapefile
from harness import (
    DEFINITIONS,
    KUBETAPE,
    MAPS,
    NODES,
    PODS,
    ROOT,
    Running,
    binding,
    brief,
    configmap,
    container,
    definition,
    exported,
    kubetape,
    manifest,
    node,
    pod,
    real,
    script,
)
from lib.client import Client, wait_for
from lib.cluster import make_certificate, real_cluster, running, write_kubeconfig
from lib.releases import NEWEST
from recording import by_name, events, holds, info, metrics, reasons, record, state

pytestmark = pytest.mark.xdist_group("record-real")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    real(NEWEST, "kube-apiserver")
    folder = tmp_path_factory.mktemp("cluster")
    rules = [{"level": "RequestResponse", "namespaces": ["audited"]}]
    policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}
    (folder / "policy").write_text(json.dumps(policy))
    audit = (f"--audit-policy-file={folder}/policy", f"--audit-log-path={folder}/audit.log")
    with real_cluster(NEWEST, folder, "--authorization-mode=RBAC", *audit) as client:
        yield client


def kubectl_command(cluster, *words):
    cache = f"--cache-dir={cluster.kubeconfig.parent}/cache"
    return [real(NEWEST, "kubectl"), "--kubeconfig", cluster.kubeconfig, cache, *words]


def kubectl(cluster, *words, **options):
    run = subprocess.run(
        kubectl_command(cluster, *words), capture_output=True, text=True, **options
    )
    assert run.returncode == 0, run.stderr
    return run.stdout


def everything(client, paths):
    """Leases are left out, as the apiserver renews its own."""
    lists = {path: client.get(path)["items"] for path in paths if "leases" not in path}
    for item in (item for items in lists.values() for item in items):
        del item["metadata"]["resourceVersion"]
    return lists


def watchable(client):
    versions = [
        group["preferredVersion"]["groupVersion"] for group in client.get("/apis")["groups"]
    ]
    roots = ["/api/v1", *(f"/apis/{version}" for version in versions)]
    return [
        f"{root}/{r['name']}"
        for root in roots
        for r in client.get(root)["resources"]
        if "watch" in r["verbs"]
    ]


def test_a_replay_ends_in_the_objects_of_the_cluster(start, cluster):
    widgets = "/apis/example.com/v1/namespaces/default/widgets"
    cluster.call("POST", DEFINITIONS, definition("widgets", "Widget"))
    wait_for("discovery", lambda: widgets.replace("/namespaces/default", "") in watchable(cluster))
    cluster.call("POST", NODES, node("a"))
    cluster.call("POST", PODS, pod("p", "900m", on="a"))
    recorder = record(start, cluster, "--keep-values=ConfigMap:data")
    cluster.call(
        "POST", widgets, manifest("Widget", "w", "example.com/v1", anything={"é": [None, 1.5]})
    )
    cluster.call("POST", MAPS, configmap("brief"))
    cluster.call("PATCH", f"{PODS}/p/status", {"status": {"phase": "Running"}})
    cluster.call("DELETE", f"{MAPS}/brief")
    cluster.call(
        "POST",
        "/api/v1/namespaces/default/events",
        manifest("Event", "e", involvedObject={"namespace": "default"}),
    )
    cluster.call("POST", PODS, pod("q", "900m"))
    ours = [
        ("ADDED", "w"),
        ("ADDED", "brief"),
        ("MODIFIED", "p"),
        ("DELETED", "brief"),
        ("ADDED", "e"),
        ("ADDED", "q"),
    ]
    wait_for("the events, in order", lambda: [event for event in events() if event in ours] == ours)
    paths = watchable(cluster)
    truth = everything(cluster, paths)
    recorder.stop()
    replay = start("replay", "t.tape", "--speed", "max")
    replay.says("played")
    assert everything(replay.client(), paths) == truth
    assert (info()["kubernetes"], info()["closed"], info()["gaps"], info()["problems"]) == (
        "v1.34.3",
        True,
        0,
        [],
    )


def test_a_client_certificate_in_relative_files(cluster, tmp_path):
    authority = cluster.kubeconfig.parent / "server"
    (tmp_path / "config").mkdir()
    make_certificate(
        tmp_path / "config/me",
        "/CN=me/O=system:masters",
        "-CA",
        f"{authority}.crt",
        "-CAkey",
        f"{authority}.key",
    )
    user = {"client-certificate": "me.crt", "client-key": "me.key"}
    write_kubeconfig(tmp_path / "config/k", cluster.url, authority.with_suffix(".crt"), user)
    kubetape(
        "record",
        "-o",
        "t.tape",
        "--kubeconfig",
        "config/k",
        "--context",
        "real",
        "--duration",
        "1ms",
    )
    assert ("ADDED", "kube-system") in map(brief, exported("t.tape"))


def test_a_plugin_may_give_a_certificate(cluster, tmp_path):
    authority = cluster.kubeconfig.parent / "server"
    signing = ("-CA", f"{authority}.crt", "-CAkey", f"{authority}.key")
    make_certificate(tmp_path / "me", "/CN=me/O=system:masters", *signing)
    pair = {"clientCertificateData": Path("me.crt"), "clientKeyData": Path("me.key")}
    version = "client.authentication.k8s.io/v1beta1"
    status = {key: path.read_text() for key, path in pair.items()}
    answer = {"kind": "ExecCredential", "apiVersion": version, "status": status}
    Path("answer").write_text(json.dumps(answer))
    script(tmp_path / "plugin", "cat answer")
    user = {"exec": {"apiVersion": version, "command": "./plugin"}}
    write_kubeconfig(Path("k"), cluster.url, authority.with_suffix(".crt"), user)
    kubetape(
        "record", "-o", "t.tape", "--kubeconfig", "k", "--resources", "ns", "--duration", "1ms"
    )
    assert "kube-system" in state()


def test_custom_resources_come_change_their_version_and_go(start, cluster):
    def gadgets(version):
        return f"/apis/example.com/{version}/namespaces/default/gadgets"

    def create(version, name):
        thing = manifest("Gadget", name, f"example.com/{version}")
        wait_for("the resource", lambda: cluster.send("POST", gadgets(version), thing).code == 201)
        wait_for(name, holds("ADDED", name))

    def versions():
        latest = kubetape(
            "tape", "export", "t.tape", "--at", "end", "--resources", "gadgets"
        ).stdout
        return sorted(
            (g["metadata"]["name"], g["apiVersion"][-2:]) for g in yaml.safe_load_all(latest)
        )

    recorder = record(start, cluster, "-n", "default", "--append")
    defined = definition("gadgets", "Gadget")
    cluster.call("POST", DEFINITIONS, defined)
    create("v1", "first")
    (old,) = defined["spec"]["versions"]
    both = [old | {"served": False}, old | {"name": "v2", "storage": False}]
    cluster.call("PATCH", f"{DEFINITIONS}/gadgets.example.com", {"spec": {"versions": both}})
    create("v2", "second")
    wait_for("one version", lambda: versions() == [("first", "v2"), ("second", "v2")])
    recorder.stop(-signal.SIGKILL, signal.SIGKILL)
    cluster.call("DELETE", f"{DEFINITIONS}/gadgets.example.com")
    wait_for("its removal", lambda: cluster.send("GET", gadgets("v2")).code == 404)
    recorder = record(start, cluster, "-n", "default", "--append")
    wait_for("the deletions", lambda: versions() == [])
    recorder.stop()
    assert reasons()[0] == ("gadgets.example.com", "the resource was new")
    assert [problem for problem in info()["problems"] if "over after" not in problem] == []


@pytest.mark.parametrize("with_definitions", [False, True])
def test_a_definition_may_come_back_with_another_kind_and_scope(
    start: Callable[..., Running], cluster: Client, with_definitions: bool
) -> None:
    plural = "tools" if with_definitions else "toys"
    everywhere = f"/apis/example.com/v1/{plural}"
    old, new = f"Old{plural}", f"New{plural}"

    def define(kind: str, scope: str, path: str) -> None:
        cluster.call("POST", DEFINITIONS, definition(plural, kind, scope))
        thing = manifest(kind, kind.lower(), "example.com/v1")
        wait_for("the resource", lambda: cluster.send("POST", path, thing).code == 201)

    define(old, "Namespaced", f"/apis/example.com/v1/namespaces/default/{plural}")
    wait_for("discovery", lambda: everywhere in watchable(cluster))
    recorder = record(start, cluster, "--resources", plural + ",crd" * with_definitions)
    proxy = start("proxy", "--kubeconfig", cluster.kubeconfig, "--save", "run.tape")
    proxy.client().get(everywhere)
    cluster.call("DELETE", f"{DEFINITIONS}/{plural}.example.com")
    wait_for(
        "its end", lambda: cluster.send("GET", f"{DEFINITIONS}/{plural}.example.com").code == 404
    )
    define(new, "Cluster", everywhere)
    wait_for("the new object", holds("ADDED", new.lower()))
    recorder.stop()
    proxy.stop()
    cluster.call("DELETE", f"{DEFINITIONS}/{plural}.example.com")
    for tape in ("t.tape", "run.tape"):
        lines = [line for line in exported(tape) if line["object"]["kind"] in (old, new)]
        assert [(*brief(line), line["object"]["kind"]) for line in lines] == [
            ("ADDED", old.lower(), old),
            ("DELETED", old.lower(), old),
            ("ADDED", new.lower(), new),
        ]
        replay = start("replay", tape, "--speed", "max")
        replay.says("played")
        client = replay.client()
        (entry,) = (
            r for r in client.get("/apis/example.com/v1")["resources"] if r["name"] == plural
        )
        assert (entry["kind"], entry["namespaced"]) == (new, False)
        assert client.get(f"{everywhere}/{new.lower()}")["kind"] == new


def test_the_manifests_give_a_recorder_what_it_needs_and_no_more(
    start, cluster, tmp_path, monkeypatch
):
    files = [f"--filename={ROOT}/tools/deploy/{name}.yaml" for name in ("rbac", "recorder")]
    kubectl(cluster, "apply", "--warnings-as-errors", *files)
    workload = "/apis/apps/v1/namespaces/kubetape/statefulsets/recorder"
    spec = cluster.get(workload)["spec"]["template"]["spec"]
    spec["volumes"] = [{"name": "tapes", "emptyDir": {}}]
    cluster.call("POST", "/api/v1/namespaces/kubetape/pods", manifest("Pod", "p", spec=spec))
    account = f"/api/v1/namespaces/kubetape/serviceaccounts/{spec['serviceAccountName']}"
    token = cluster.call("POST", f"{account}/token", {})["status"]["token"]
    Path("token").write_text(token)
    Path("ca.crt").write_bytes((cluster.kubeconfig.parent / "server.crt").read_bytes())
    as_pod = {"Authorization": f"Bearer {token}"}
    wait_for("the role", lambda: cluster.send("GET", NODES, headers=as_pod).code == 200)
    for method, path, body in (
        ("GET", "/api/v1/secrets", None),
        ("GET", f"{NODES}/absent/proxy/", None),
        ("POST", MAPS, configmap("refused")),
        ("DELETE", workload, None),
    ):
        assert cluster.send(method, path, body, as_pod).code == 403

    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", cluster.url.rpartition(":")[2])
    monkeypatch.setenv("KUBETAPE_SERVICE_ACCOUNT", str(tmp_path))
    here = {"--output": "t.tape", "--metrics": "127.0.0.1:0"}
    pairs = (word.partition("=") for word in spec["containers"][0]["args"])
    recorder = start(*(name + sign + here.get(name, value) for name, sign, value in pairs))
    recorder.says("kubetape: recording")
    cluster.call("POST", MAPS, configmap("seen"))
    wait_for("the event", holds("ADDED", "seen"))

    def follows_all_that_is_built_in():
        figures = metrics(recorder).items()
        return not any(v for k, v in figures if "behind" in k and "example.com" not in k)

    wait_for("every watch", follows_all_that_is_built_in)
    recorder.stop()
    assert [problem for problem in info()["problems"] if "example.com: 403" not in problem] == []
    assert info()["cluster"]
    assert ("ADDED", "kubetape-recorder") in map(brief, exported("t.tape"))


def test_the_image_has_a_package_for_each_library():
    linked = subprocess.check_output(["readelf", "-d", KUBETAPE], text=True)
    libraries = re.findall(r"NEEDED.*\[(?!lib(?:c|m|asan|ubsan)\.)(.*)\.so\.(.*)\]", linked)
    # Debian names a library's package after its soname.
    packages = {
        name.replace("_", "-") + "-" * name[-1].isdigit() + version for name, version in libraries
    }
    odd = {"libz1": "zlib1g", "libcrypto3": "libssl3"}
    installed = (ROOT / "tools/deploy/Dockerfile").read_text().split()
    assert "liblmdb0" in packages
    assert [package for package in packages if odd.get(package, package) not in installed] == []


def test_what_kubectl_applies_leaves_no_secret(start, cluster):
    secret = "planted-hunter2"
    template = {
        "metadata": {"labels": {"app": "web"}},
        "spec": {"containers": [container("1", env=[{"name": "DB_PASSWORD", "value": secret}])]},
    }
    spec = {"selector": {"matchLabels": {"app": "web"}}, "template": template}
    things = [
        manifest("Secret", "planted", stringData={"k": secret}),
        manifest("Deployment", "planted", "apps/v1", spec=spec),
    ]
    recorder = record(start, cluster, "--resources", "secrets,deployments", "-n", "default")
    kubectl(cluster, "apply", "-f", "-", input=yaml.safe_dump_all(things))
    stored = cluster.get("/api/v1/namespaces/default/secrets/planted")
    wait_for("both", lambda: events() == [("ADDED", "planted")] * 2)
    recorder.stop()
    assert secret in json.dumps(stored)
    kept = json.dumps(tapefile.records("t.tape")) + kubetape("tape", "export", "t.tape").stdout
    assert ("DB_PASSWORD" in kept, secret in kept, stored["data"]["k"] in kept) == (
        True,
        False,
        False,
    )


def test_an_audit_log_and_kubectl_s_watch_tell_what_the_recorder_saw(start, cluster):
    maps, pods, secrets = (
        f"/api/v1/namespaces/audited/{p}" for p in ("configmaps", "pods", "secrets")
    )
    sets = "/apis/apps/v1/namespaces/audited/replicasets"
    here = {"namespace": "audited"}
    cluster.call("POST", "/api/v1/namespaces", manifest("Namespace", "audited"))
    cluster.call("POST", maps, configmap("old", **here))
    dump = cluster.send("GET", maps).body.decode()
    log = cluster.kubeconfig.parent / "audit.log"
    recorder = record(start, cluster, "-n", "audited", "--resources", "cm,po,rs,secrets")
    watch = ("get", "cm", "-n", "audited", "-w", "--output-watch-events", "-o", "json")
    labels = {"labels": {"a": "b"}}
    template = {"metadata": labels, "spec": {"containers": [container("1")]}}
    spec = {"selector": {"matchLabels": {"a": "b"}}, "template": template}
    with running(kubectl_command(cluster, *watch), Path("watch.json")):
        wait_for("kubectl's list", lambda: '"old"' in Path("watch.json").read_text())
        for method, path, body in (
            ("PATCH", f"{maps}/old", {"data": {"a": "b"}}),
            ("PATCH", f"{maps}/old", {"data": {"a": "b"}}),
            ("POST", f"{maps}?dryRun=All", configmap("dry", **here)),
            ("POST", maps, configmap("held", finalizers=["example.com/a"], **here)),
            ("DELETE", f"{maps}/held", None),
            ("PATCH", f"{maps}/held", {"metadata": {"finalizers": None}}),
            ("POST", maps, configmap("one", **here, **labels)),
            ("DELETE", f"{maps}?labelSelector=a", None),
            ("DELETE", f"{maps}/old", None),
            ("POST", maps, configmap("old", **here)),
            ("POST", secrets, manifest("Secret", "s", data={"k": "aHVudGVyMg=="})),
            ("POST", pods, pod("p", metadata=here)),
            ("POST", f"{pods}/p/binding", binding("p", "a")),
            ("PATCH", f"{pods}/p/status", {"status": {"phase": "Running"}}),
            ("POST", sets, manifest("ReplicaSet", "r", "apps/v1", spec=spec)),
            ("PATCH", f"{sets}/r/scale", {"spec": {"replicas": 3}}),
        ):
            cluster.call(method, path, body)
        assert cluster.send("POST", maps, configmap("old", **here)).code == 409
        cluster.call("POST", maps, configmap("last", **here))
        wait_for(
            "kubectl", lambda: re.search(r'"last".*\}\}\n\Z', Path("watch.json").read_text(), re.S)
        )
    wait_for("the event", holds("ADDED", "last"))
    recorder.stop()
    wait_for("the log", lambda: re.search(r'"responseObject".*"last".*\n', log.read_text()))

    kubetape("tape", "import", "-", "-o", "audit.tape", input=dump + log.read_text())
    assert events("audit.tape") == events()
    truth, told = state(), state(tape="audit.tape")
    assert told["r"]["spec"] == truth.pop("r")["spec"]
    assert told.items() >= truth.items()
    assert "aHVudGVyMg" not in json.dumps(tapefile.records("audit.tape"))

    kubetape("tape", "import", "watch.json", "-o", "watch.tape")
    assert events("watch.tape") == [event for event in events() if event[1] not in "spr"]
    assert state(tape="watch.tape").keys() == by_name(cluster.get(maps)["items"]).keys()


def test_a_group_whose_server_is_down_is_a_problem_until_it_is_gone(start, cluster):
    services = "/apis/apiregistration.k8s.io/v1/apiservices"
    spec = {
        "group": "down.example.com",
        "version": "v1",
        "service": {"namespace": "default", "name": "none"},
        "groupPriorityMinimum": 1,
        "versionPriority": 1,
        "insecureSkipTLSVerify": True,
    }
    name = "v1.down.example.com"
    cluster.call(
        "POST", services, manifest("APIService", name, "apiregistration.k8s.io/v1", spec=spec)
    )
    wait_for("the group", lambda: "down.example.com" in str(cluster.get("/apis")))
    recorder = record(start, cluster)
    cluster.call("POST", MAPS, configmap("meanwhile"))
    cluster.call("DELETE", f"{services}/{name}")

    recorder.says("the problem with down.example.com/v1 is over")
    wait_for("the ConfigMap", holds("ADDED", "meanwhile"))
    notes = [note for note in tapefile.notes("t.tape") if note["resource"] == "down.example.com/v1"]
    assert [note["note"] for note in notes] == ["problem", "recovered"]
