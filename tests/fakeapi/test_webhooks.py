"""What is kubetape's own about webhooks: where calls go, certificates, faults and scenarios.

No test names an address but a listener or a port of its own."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from differential.transcript import METADATA
from harness import (
    DEFINITIONS,
    MAPS,
    SCHEDULER,
    configmap,
    kubetape,
    make_tape,
    manifest,
    names,
    node,
    owner,
    pod,
)
from lib.client import Client, wait_for
from lib.cluster import reserved_port
from webhook import (
    Raw,
    allow,
    bells,
    certify,
    configuration,
    configurations,
    convert_bells,
    deny,
    labelling,
    rule,
    serving,
)

BELLS = "/apis/example.com/{}/namespaces/default/bells"
BELL = manifest(
    "Bell", "b", "example.com/v1", metadata={"namespace": "default"}, spec={"tone": "low"}
)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return certify(tmp_path_factory.mktemp("hooks"))


@pytest.fixture
def hooks(certificate):
    with serving(*certificate) as server:
        yield server


def install(client, kind, *hooks):
    client.call("POST", configurations(kind), configuration(kind, "c", *hooks))


def written(name, *objects):
    Path(name).write_text("\n".join(map(json.dumps, objects)))
    return name


def by_service(hook, name="hooks", **more):
    """The same webhook, as an operator's manifest names it."""
    config = hook["clientConfig"]
    path = "/" + config["url"].rpartition("/")[2]
    service = {"namespace": "shop", "name": name, "path": path, **more}
    return hook | {"clientConfig": {"service": service, "caBundle": config["caBundle"]}}


def service(target):
    spec = {"selector": {"app": "hooks"}, "ports": [{"port": 443, "targetPort": target}]}
    return manifest("Service", "hooks", metadata={"namespace": "shop"}, spec=spec)


def refusal(client, thing=None):
    answer = client.send("POST", MAPS, thing or configmap("m"))
    assert answer.code >= 400
    return answer.json["message"]


@pytest.mark.parametrize("way", ["number", "name", "mapping", "mapping of one port"])
def test_a_service_leads_to_a_local_port(serve, hooks, way):
    template = pod("p", metadata={"labels": {"app": "hooks"}})
    template["spec"]["containers"][0]["ports"] = [{"name": "https", "containerPort": hooks.port}]
    spec = {
        "selector": {"matchLabels": {"app": "hooks"}},
        "template": {k: template[k] for k in ("metadata", "spec")},
    }
    deployment = manifest("Deployment", "d", "apps/v1", metadata={"namespace": "shop"}, spec=spec)
    objects, options = {
        "number": ([service(hooks.port)], []),
        "name": ([service("https"), deployment], []),
        "mapping": ([], ["--webhook", "off", "--webhook", f"shop/hooks={hooks.port}"]),
        "mapping of one port": (
            [],
            [
                "--webhook",
                f"shop/hooks:443=127.0.0.1:{hooks.port}",
                "--webhook",
                "shop/hooks:8443=off",
            ],
        ),
    }[way]
    made = configuration("Mutating", "c", by_service(hooks.hook("m", labelling("seen"))))
    client = serve("--load", written("all.json", made, *objects), *options)
    assert client.call("POST", MAPS, configmap("m"))["metadata"]["labels"] == {"seen": "yes"}


def test_a_service_that_leads_nowhere_or_to_a_stranger_is_named(serve, hooks):
    client = serve(
        "--load", written("s.json", service("https")), "--webhook", f"shop/other={hooks.port}"
    )
    reasons = {
        "hooks": 'of service "hooks" leads to no container; give --webhook shop/hooks=PORT',
        "none": 'service "none" not found; create it, or give --webhook shop/none=PORT',
        "other": "certificate is not trusted: hostname mismatch",
    }
    selected = (
        by_service(hooks.hook(n, allow, objectSelector={"matchLabels": {"to": n}}), n)
        for n in reasons
    )
    install(client, "Validating", *selected)
    for name, reason in reasons.items():
        assert reason in refusal(client, configmap("m", labels={"to": name}))
    assert not hooks.calls


@pytest.mark.parametrize(
    "text", ["", "=1", "/a", "a/", "a/b/c", "a=", "a=0", "a=70000", "a=b", "*", "a:b"]
)
def test_a_bad_mapping_is_refused(text):
    assert "--webhook" in kubetape("serve", "--webhook", text, "--", "true", code=2).stderr


def test_the_command_line_overrides_a_launcher_s_mappings(serve, hooks):
    entries = (by_service(hooks.hook(name, allow), name) for name in ("hooks", "other"))
    launcher = {
        "objects": [configuration("Validating", "c", *entries)],
        "webhooks": ["shop/hooks=off", "shop/other=off"],
    }
    client = serve(
        "--launcher", written("launcher.yaml", launcher), "--webhook", f"shop/hooks={hooks.port}"
    )
    client.call("POST", MAPS, configmap("m"))
    assert hooks.names() == ["hooks"]


def test_no_call_leaves_loopback_unless_the_user_names_the_host(start, serve, hooks):
    """0.0.0.0 is no loopback address, yet Linux takes it to our own listener."""
    hook = hooks.hook("v", deny(message="reached"))
    hook["clientConfig"]["url"] = hook["clientConfig"]["url"].replace("127.0.0.1", "0.0.0.0")
    loaded = "--load", written("c.json", configuration("Validating", "c", hook))
    running = start("serve", *loaded)
    advice = "kubetape calls no webhook off loopback; to allow this one, give --webhook 0.0.0.0"
    assert advice in refusal(running.client())
    running.says(advice)
    assert not hooks.connections
    assert "reached" in refusal(serve(*loaded, "--webhook", "0.0.0.0"))


@pytest.fixture
def tape(hooks):
    definition = bells(hooks.add("convert", convert_bells))
    made = configuration(
        "Validating", "c", hooks.hook("v", deny(message="reached"), failurePolicy="Fail")
    )
    return make_tape(
        "hooks.tape",
        [manifest("Namespace", "default"), definition, made, BELL],
        (1, "ADDED", configmap("played")),
    )


def test_a_tape_s_webhook_is_not_called_even_once_a_client_has_edited_it(start, hooks, tape):
    running = start("replay", tape, "--paused")
    client = running.client()
    client.call("PATCH", configurations("Validating") + "/c", {"metadata": {"labels": {"a": "b"}}})
    client.call("POST", MAPS, configmap("m"))
    assert client.get(BELLS.format("v1"))["items"][0]["spec"] == {"tone": "low"}
    message = client.send("GET", BELLS.format("v2")).json["message"]
    assert "was not called: it comes from a tape" in message
    assert "to have it called, give --webhook 127.0.0.1=PORT" in message
    partial = client.send("GET", BELLS.format("v2"), headers={"Accept": METADATA.format("List")})
    assert names(partial.json["items"]) == ["b"]
    running.says('the webhook "v.example.com" is not called: it comes from a tape')
    assert not hooks.connections


def test_a_tape_s_webhook_that_is_mapped_judges_clients_and_not_the_tape(start, hooks, tape):
    running = start("replay", tape, "--paused", "--webhook", f"127.0.0.1={hooks.port}")
    client = running.client()
    assert "reached" in refusal(client)
    assert client.get(BELLS.format("v2"))["items"][0]["spec"] == {"toneName": "low"}
    kubetape("player", "step", "--kubeconfig", client.kubeconfig)
    assert names(client.get(MAPS)["items"]) == ["played"]
    assert hooks.names() == ["v", "convert"]


def test_an_export_of_a_tape_is_still_the_tape_s(serve, hooks, tape):
    Path("then.yaml").write_text(kubetape("tape", "export", tape, "--at", "end").stdout)
    client = serve("--load", "then.yaml")
    client.call("POST", MAPS, configmap("m"))
    assert "it comes from a tape" in client.send("GET", BELLS.format("v2")).json["message"]
    assert not hooks.connections
    assert "reached" in refusal(serve("--load", "then.yaml", "--webhook", "127.0.0.1"))

    # Whoever creates a copy through the API has asked for it.
    copy = client.get(configurations("Validating") + "/c")
    copy["metadata"] = {"name": "copy", "uid": copy["metadata"]["uid"]}
    client.call("POST", configurations("Validating"), copy)
    assert "reached" in refusal(client, configmap("other"))


def test_exploring_a_tape_calls_none_of_its_webhooks(hooks):
    hook = hooks.hook("v", deny(), rule("pods,pods/binding"), failurePolicy="Fail")
    late = configuration("Mutating", "late", hook)
    late["metadata"]["uid"] = ""
    start = [node("n"), configuration("Validating", "early", hook)]
    tape = make_tape("pods.tape", start, (1, "ADDED", late), (2, "ADDED", pod("p")))
    kubetape("explore", tape, "--as", "scheduler", "--runs", 1, "--", SCHEDULER)
    assert not hooks.connections


def test_kubetape_issues_a_certificate_that_it_trusts(serve, hooks):
    """Whether a manifest has no caBundle, a placeholder, or one for another certificate."""
    bundles = {"none": None, "blank": "Cg==", "other": hooks.bundle}
    with reserved_port() as port:
        entries = [by_service(hooks.hook(name, allow)) for name in bundles]
        for entry, bundle in zip(entries, bundles.values(), strict=True):
            entry["clientConfig"]["caBundle"] = bundle
        loaded = written("all.json", configuration("Validating", "c", *entries), service(port))
        client = serve("--load", loaded, "--webhook-certs", "pki/hooks")
        assert Path("pki/hooks/tls.key").stat().st_mode & 0o077 == 0
        with serving(Path("pki/hooks/tls.crt"), Path("pki/hooks/tls.key"), port) as own:
            own.behaviours = hooks.behaviours
            client.call("POST", MAPS, configmap("m"))
    assert sorted(own.names()) == sorted(bundles)


def test_only_its_own_certificates_are_replaced():
    for _ in range(2):
        kubetape("serve", "--webhook-certs", "pki", "--", "true")
    Path("pki/tls.crt").write_text("mine")
    key = Path("pki/tls.key").read_text()
    assert (
        "is left alone"
        in kubetape("serve", "--webhook-certs", "pki", "--", "true", code=None).stderr
    )
    assert (Path("pki/tls.crt").read_text(), Path("pki/tls.key").read_text()) == ("mine", key)


def test_v1beta1_has_its_own_defaults(serve, hooks):
    client = serve("--api-version", "1.18")
    hook = hooks.hook("v", lambda _: Raw(b"", 500))
    bare = {key: hook[key] for key in ("name", "clientConfig", "rules")}
    made = configuration("Validating", "c", bare) | {
        "apiVersion": "admissionregistration.k8s.io/v1beta1"
    }
    client.call("POST", configurations("Validating").replace("/v1/", "/v1beta1/"), made)
    client.call("POST", MAPS, configmap("m"))
    assert [review["apiVersion"] for _, review in hooks.calls] == ["admission.k8s.io/v1beta1"]
    answer = client.send("POST", MAPS + "?dryRun=All", configmap("n"))
    assert (answer.code, answer.json["message"]) == (
        400,
        'admission webhook "v.example.com" does not support dry run',
    )


def add_fault(client, text):
    kubetape("fault", "add", text, "--kubeconfig", client.kubeconfig)


FAULTS = {
    "status code=503 resource=webhook/validate": ("a fault injected by kubetape", ["m"]),
    "status code=500 webhook=m.example.com verb=create": ('"m.example.com": failed to call', []),
    "reset resource=webhook/mutate commit=yes": ("connection reset by peer", ["m"]),
    "latency by=1m webhook=v.example.com": ("context deadline exceeded", ["m"]),
}


def test_calls_are_fault_targets(fake, hooks):
    install(fake, "Mutating", hooks.hook("m", allow))
    install(fake, "Validating", hooks.hook("v", allow, timeoutSeconds=1))
    for number, (fault, (words, reached)) in enumerate(FAULTS.items()):
        hooks.calls.clear()
        add_fault(fake, f"{fault} name=m{number}")
        assert words in refusal(fake, configmap(f"m{number}"))
        assert hooks.names() == reached
    assert not fake.get(MAPS)["items"]


def test_a_fault_that_names_no_webhook_passes_calls_by(fake, hooks):
    install(fake, "Mutating", hooks.hook("m", allow))
    add_fault(fake, "status code=500 name=m nth=2")
    fake.call("POST", MAPS, configmap("m"))


def test_the_object_that_a_fault_answers_with_is_converted(fake, hooks):
    fake.call("POST", DEFINITIONS, bells(hooks.add("convert", convert_bells)))
    fake.call("POST", BELLS.format("v1"), BELL)
    add_fault(fake, "unchanged resource=bells,bells/scale")
    address = BELLS.format("v2") + "/b"
    assert fake.call("PATCH", address, {"spec": {"size": 1}})["spec"] == {"toneName": "low"}
    assert fake.call("PATCH", address + "/scale", {"spec": {"replicas": 1}})["kind"] == "Scale"


def test_a_watch_ends_with_an_error_when_conversion_fails_and_can_be_resumed(fake, hooks):
    fake.call("POST", DEFINITIONS, bells(hooks.add("convert", convert_bells)))
    since = (
        BELLS.format("v2")
        + "?resourceVersion="
        + fake.get(BELLS.format("v2"))["metadata"]["resourceVersion"]
    )
    add_fault(fake, "status code=500 resource=webhook/convert count=1")
    with fake.watch(since) as watch:
        fake.call("POST", BELLS.format("v1"), BELL)
        assert [(e["type"], e["object"]["code"]) for e in watch] == [("ERROR", 500)]
    with fake.watch(since) as watch:
        assert next(watch)["object"]["spec"] == {"toneName": "low"}


def test_a_write_whose_client_has_gone_is_dropped(start, hooks):
    running = start("serve")
    client, released = running.client(), threading.Event()
    install(
        client,
        "Validating",
        hooks.hook("v", lambda r: (r["name"] == "after" or released.wait(60)) and allow(r)),
    )
    connections = [client.connect(), client.connect()]
    for number, connection in enumerate(connections):
        connection.request("POST", MAPS, json.dumps(configmap(f"m{number}")), client.headers)
    wait_for("both calls", lambda: len(hooks.calls) == 2)
    connections[0].close()
    wait_for(
        "the server to notice",
        lambda: "cut" in kubetape("requests", "--kubeconfig", client.kubeconfig).stdout,
    )
    client.call("POST", MAPS, configmap("after"))
    assert names(client.get(MAPS)["items"]) == ["after"]
    running.stop()  # with the other still waiting
    released.set()
    connections[1].close()


def test_writes_that_wait_together_lose_nothing_and_share_no_address(fake, hooks):
    count = 6
    together = threading.Barrier(count)

    def hold(request):
        if len(hooks.calls) <= count:
            together.wait(60)
        return allow(request)

    def at_once(write):
        hooks.calls.clear()
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(lambda n: write(Client(fake.kubeconfig), f"s{n}"), range(count)))

    fake.call("POST", MAPS, configmap("m"))
    install(fake, "Validating", hooks.hook("v", hold, rule("configmaps,services")))
    at_once(lambda client, key: client.call("PATCH", MAPS + "/m", {"data": {key: "1"}}))
    assert len(fake.get(MAPS + "/m")["data"]) == count
    spec = {"type": "NodePort", "ports": [{"port": 80}]}
    made = at_once(
        lambda client, name: client.call(
            "POST", "/api/v1/namespaces/default/services", manifest("Service", name, spec=spec)
        )
    )
    assert len({s["spec"]["clusterIP"] for s in made}) == count
    assert len({s["spec"]["ports"][0]["nodePort"] for s in made}) == count


def test_what_is_loaded_or_simulated_needs_no_webhook(serve, hooks):
    """The collector deletes a Bell in the version that it was loaded in."""
    parent = configmap("parent", uid="uid-parent")
    child = manifest("Bell", "b", "example.com/v2", metadata={"ownerReferences": [owner(parent)]})
    made = configuration("Validating", "c", hooks.hook("v", deny(), rule("bells")))
    loaded = written("all.json", bells(hooks.add("convert", convert_bells)), made, parent, child)
    client = serve("--load", loaded, "--simulate", "gc")
    assert names(client.get(BELLS.format("v2"))["items"]) == ["b"]
    client.call("DELETE", MAPS + "/parent")
    wait_for("the collector", lambda: not client.get(BELLS.format("v2"))["items"])
    assert not hooks.calls


@pytest.mark.xdist_group("oracle")
def test_behind_the_proxy_only_the_cluster_calls(start, oracle, hooks):
    client = start("proxy", "--kubeconfig", oracle.kubeconfig, "--save", "run.tape").client()
    selected = {"objectSelector": {"matchLabels": {"proxied": "hook"}}}
    install(client, "Mutating", hooks.hook("m", labelling("seen"), **selected))
    thing = configmap("m", labels={"proxied": "hook"})
    try:
        wait_for(
            "the cluster",
            lambda: (
                "seen" in client.call("POST", MAPS + "?dryRun=All", thing)["metadata"]["labels"]
            ),
        )
    finally:
        oracle.call("DELETE", configurations("Mutating") + "/c")
    assert [review["request"]["userInfo"]["username"] for _, review in hooks.calls] == ["admin"]
