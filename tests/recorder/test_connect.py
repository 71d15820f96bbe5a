"""Reaching a cluster as kubectl does: kubeconfigs, credential plugins and proxies."""

import base64
import contextlib
import http.server
import json
import os
import ssl
import subprocess
import threading
from pathlib import Path

import pytest
import yaml

from harness import KUBETAPE, MAPS, brief, configmap, exported, kubetape, real, script
from lib.client import wait_for
from lib.cluster import make_certificate, write_kubeconfig
from lib.releases import NEWEST
from recording import holds
from relay import Relay, http_proxy, socks_proxy

EXEC = "client.authentication.k8s.io/v1"
RECORD = ("record", "-o", "t.tape", "--resources", "namespaces,configmaps")


def configure(client, path="k", user=None, **cluster):
    """Writes the client's kubeconfig again, with another user or other keys for its cluster."""
    config = yaml.safe_load(client.kubeconfig.read_text())
    config["clusters"][0]["cluster"].update({k.replace("_", "-"): v for k, v in cluster.items()})
    config["users"][0]["user"] = user or config["users"][0]["user"]
    Path(path).write_text(yaml.safe_dump(config))


def connects(*arguments, **environment):
    Path("t.tape").unlink(missing_ok=True)
    kubetape(*RECORD, "--duration", "1ms", *arguments, env=os.environ | environment)
    return ("ADDED", "kube-system") in map(brief, exported("t.tape"))


def complaint(code=3):
    return kubetape(*RECORD, "--kubeconfig", "k", code=code, input="").stderr


def credential(**status):
    return json.dumps({"kind": "ExecCredential", "apiVersion": EXEC, "status": status})


def plugin(path, body, **more):
    script(path, body)
    return {"exec": {"apiVersion": EXEC, "command": f"./{path.name}", **more}}


def test_files_merge_and_each_has_its_own_folder(fake, tmp_path):
    whole = yaml.safe_load(fake.kubeconfig.read_text())
    cluster = whole["clusters"][0]["cluster"]
    for folder in "ab":
        (tmp_path / folder).mkdir()
    make_certificate(tmp_path / "other", "/CN=other")
    bundle = Path("other.crt").read_bytes() + base64.b64decode(
        cluster["certificate-authority-data"]
    )
    Path("a/ca.pem").write_bytes(bundle)
    Path("b/token").write_text(f"{fake.token}\r\n")
    first = {
        "current-context": "nowhere",
        "clusters": [
            {"name": "c", "cluster": {"server": fake.url, "certificate-authority": "ca.pem"}}
        ],
    }
    second = {
        "current-context": "here",
        "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1"}}],
        "users": [{"name": "u", "user": {"tokenFile": "token", "token": "outranked"}}],
        "contexts": [{"name": "here", "context": {"cluster": "c", "user": "u"}}],
    }
    Path("a/k").write_text(yaml.safe_dump(first))
    Path("b/k").write_text(json.dumps(second))
    listed = {"KUBECONFIG": "a/k::absent:b/k"}
    assert connects("--context", "here", **listed)
    run = kubetape("record", "-o", "u.tape", env=os.environ | listed, code=2)
    assert 'unknown context "nowhere"' in run.stderr


def works_for_both():
    subprocess.run([real(NEWEST, "kubectl"), "--kubeconfig=k", "get", "--raw", MAPS], check=True)
    return connects("--kubeconfig", "k")


def test_a_cluster_may_be_spelt_as_for_kubectl(fake):
    [entry] = yaml.safe_load(fake.kubeconfig.read_text())["clusters"]
    authority = base64.b64decode(entry["cluster"]["certificate-authority-data"])
    damaged = b"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    for cluster in (
        {"tls_server_name": "localhost."},
        {"tls_server_name": "[::1]"},
        {"server": fake.url.upper()},
        {"server": f"{fake.url}?a=b"},
        {"certificate_authority_data": base64.b64encode(damaged + authority).decode()},
        {"user": {"token": fake.token, "tokenFile": "absent"}},
        {"user": {"token": fake.token, "tokenFile": os.devnull}},
        {"not_ours": {"name": 1}},
        {"user": {"token": fake.token, "client-key": "absent"}},
    ):
        configure(fake, **cluster)
        assert works_for_both()


def test_the_last_value_of_a_repeated_key_counts(fake):
    text = fake.kubeconfig.read_text()
    for repeating in (
        text.replace("    token:", "    token: stale\n    token:"),
        text.replace(fake.url, "https://127.0.0.1:1") + text,
        '{"current-context": "stale", ' + json.dumps(yaml.safe_load(text))[1:],
    ):
        Path("k").write_text(repeating)
        assert works_for_both()


def test_a_plugin_may_answer_as_it_may_for_kubectl(fake, tmp_path):
    answer = credential(token=fake.token, expirationTimestamp="2099-01-01T00:00:00+01:00")
    configure(fake, user=plugin(tmp_path / "plugin", "cat answer", interactiveMode="Never"))
    Path("k").write_text(Path("k").read_text().replace("./plugin", str(tmp_path / "plugin")))
    for spelling in (
        yaml.safe_dump(json.loads(answer)),
        json.dumps({key: value for key, value in json.loads(answer).items() if key != "kind"}),
        f"\ufeff{answer}",
        answer.replace("/", "\\/").replace("+", "\\u002B"),
    ):
        Path("answer").write_text(spelling)
        assert works_for_both()


@pytest.mark.parametrize(
    ("setting", "act"), [("--block-signal=CHLD", ":"), ("--ignore-signal=HUP", "kill -HUP -$PPID")]
)
def test_a_plugin_works_under_the_signal_settings_of_a_launcher(fake, tmp_path, setting, act):
    body = f"{act}; echo '{credential(token=fake.token)}'"
    configure(fake, user=plugin(tmp_path / "plugin", body, interactiveMode="Never"))
    command = ["env", setting, KUBETAPE, *RECORD, "--duration", "1ms", "--kubeconfig", "k"]
    subprocess.run(command, check=True, timeout=120, start_new_session=True)


def test_in_a_pod_over_ipv6(serve, tmp_path):
    fake = serve("--listen", "[::1]:0")
    cluster = yaml.safe_load(fake.kubeconfig.read_text())["clusters"][0]["cluster"]
    Path("ca.crt").write_bytes(base64.b64decode(cluster["certificate-authority-data"]))
    Path("token").write_text(fake.token)
    assert connects("--kubeconfig", fake.kubeconfig)
    assert connects(
        KUBERNETES_SERVICE_HOST="::1",
        KUBERNETES_SERVICE_PORT=fake.url.rpartition(":")[2],
        KUBETAPE_SERVICE_ACCOUNT=str(tmp_path),
    )


def server_tls(stem):
    make_certificate(stem, "/CN=front", "-addext", "subjectAltName=IP:127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(f"{stem}.crt", f"{stem}.key")
    return context


@contextlib.contextmanager
def teapot(tls):
    """Gives its port, and the requests that it has refused."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers))
            self.send_error(418)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True) if tls else server.socket
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port, requests
        server.shutdown()


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_a_prefix_a_password_and_impersonation(tmp_path, scheme):
    tls = server_tls(tmp_path / "front")
    user = {"username": "me", "password": "pw", "as": "you", "as-groups": ["a", "b"]}
    user |= {"as-uid": "7", "as-user-extra": {"example.com/why": ["audit"]}}
    with teapot(tls if scheme == "https" else None) as (port, requests):
        url = f"{scheme}://127.0.0.1:{port}/k8s/clusters/c-1/"
        write_kubeconfig(Path("k"), url, Path("front.crt"), user)
        assert "418" in complaint()
    path, headers = requests[0]
    sent = [f"{name}: {value}" for name, value in headers.items() if name[:2] in ("au", "im")]
    credentials = [
        "authorization: Basic bWU6cHc=",
        "impersonate-user: you",
        "impersonate-uid: 7",
        "impersonate-group: a",
        "impersonate-group: b",
        "impersonate-extra-example.com%2fwhy: audit",
    ]
    assert (path, sent) == ("/k8s/clusters/c-1/version", credentials if scheme == "https" else [])


def test_a_plugin_is_told_what_the_protocol_promises(fake, tmp_path):
    (tmp_path / "config").mkdir()
    user = plugin(
        tmp_path / "config/plugin",
        f"echo \"$1|$MINE|$KUBERNETES_EXEC_INFO\" >>told; echo '{credential(token=fake.token)}'",
        args=["two words"],
        env=[{"name": "MINE", "value": "theirs"}],
        provideClusterInfo=True,
    )
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "x"}}]
    configure(fake, "config/k", user, extensions=extensions)
    assert connects("--kubeconfig", "config/k", MINE="ours")
    (only_run,) = Path("told").read_text().splitlines()
    argument, variable, request = only_run.split("|")
    cluster = yaml.safe_load(fake.kubeconfig.read_text())["clusters"][0]["cluster"]
    spec = {"interactive": json.loads(request)["spec"]["interactive"]}
    spec["cluster"] = cluster | {"config": {"audience": "x"}}
    assert (argument, variable) == ("two words", "theirs")
    assert json.loads(request) == {"kind": "ExecCredential", "apiVersion": EXEC, "spec": spec}


def test_a_plugin_runs_again_when_its_token_is_refused_or_expires(start, fake, tmp_path):
    expired = credential(token=fake.token, expirationTimestamp="2020-01-01T00:00:00Z")
    first = f"[ -e runs ] || {{ echo >runs; echo '{credential(token='stale')}'; exit; }}"
    user = plugin(tmp_path / "plugin", f"{first}\necho >>runs; echo '{expired}'")
    with Relay(fake.url) as wire:
        configure(fake, user=user, server=wire.url)
        start(*RECORD, "--kubeconfig", "k").says("recording")
        runs = len(Path("runs").read_text())

        def has_run_again():
            wire.cut()
            return len(Path("runs").read_text()) > runs

        wait_for("the plugin to run again", has_run_again)
        fake.call("POST", MAPS, configmap("c"))
        wait_for("the event", holds("ADDED", "c"))


def test_a_plugin_that_fails_is_named_and_never_quoted(fake, tmp_path):
    for body, more, words in (
        ("echo log in first >&2; exit 7", {}, "log in first\n"),
        ("exit 7", {}, "plugin ./plugin: it exited with code 7"),
        ("echo hunter2", {}, "did not print an ExecCredential"),
        (f"echo '{credential()}'", {}, "neither a token nor a certificate"),
        (f"echo '{credential(clientKeyData='hunter2')}'", {}, "but not both"),
        (f"echo '{credential(token='hunter2')}'", {}, "401 Unauthorized"),
        (f"echo '{credential(token='t')}'", {"apiVersion": f"{EXEC}beta1"}, "it answered in"),
        ("yes", {}, "more than a megabyte"),
        ("", {"interactiveMode": "Always"}, "the input is no terminal"),
        ("", {"command": "./absent", "installHint": "Get it."}, "or directory. Get it."),
    ):
        configure(fake, user=plugin(tmp_path / "plugin", body, **more))
        said = complaint()
        assert words in said
        assert "hunter2" not in said


@pytest.mark.parametrize(
    ("scheme", "greet", "refusal"),
    [
        ("http", http_proxy, "the proxy answered 407"),
        ("https", http_proxy, "the proxy answered 407"),
        ("socks5", socks_proxy, "the proxy refused the user"),
    ],
)
def test_through_a_proxy(fake, tmp_path, scheme, greet, refusal):
    tls = server_tls(tmp_path / "front")
    cluster = yaml.safe_load(fake.kubeconfig.read_text())["clusters"][0]["cluster"]
    bundle = (
        base64.b64decode(cluster["certificate-authority-data"]) + Path("front.crt").read_bytes()
    )
    # Only the proxy knows this name.
    hidden = {"server": "https://cluster.invalid:6443", "tls_server_name": "localhost"}
    hidden["certificate_authority_data"] = base64.b64encode(bundle).decode()
    with Relay(fake.url, greet, tls if scheme == "https" else None) as proxy:
        url = f"{scheme}://me:p%40ss@127.0.0.1:{proxy.port}"
        configure(fake, proxy_url=url.replace("p%40ss", "hunter2"), **hidden)
        said = complaint()
        assert f"through the proxy 127.0.0.1:{proxy.port}: {refusal}" in said
        assert "hunter2" not in said
        configure(fake, proxy_url=url.replace(scheme, scheme.upper()), **hidden)
        assert connects("--kubeconfig", "k")
        configure(fake, **hidden)
        assert connects("--kubeconfig", "k", HTTPS_PROXY=url, NO_PROXY="other.invalid")
        assert connects("--kubeconfig", fake.kubeconfig, HTTPS_PROXY=url)
        assert proxy.asked == ["cluster.invalid:6443"] * 2


def test_watches_share_a_connection_and_a_ping_finds_it_dead(start, fake):
    pings = {"HTTP2_READ_IDLE_TIMEOUT_SECONDS": "1", "HTTP2_PING_TIMEOUT_SECONDS": "3"}
    with Relay(fake.url) as wire:
        configure(fake, server=wire.url)
        start("record", "-o", "t.tape", "--kubeconfig", "k", env=os.environ | pings).says(
            "recording"
        )
        assert wire.accepted == 1
        wire.freeze()
        fake.call("POST", MAPS, configmap("c"))
        wait_for("the event", holds("ADDED", "c"))
        assert wire.accepted > 1


def test_a_mistake_in_a_kubeconfig_is_named(fake):
    for user, cluster, words in (
        ({"token": 12345}, {}, '"token" must be a string'),
        ({"token": "t", "username": "me"}, {}, "but not both"),
        ({"auth-provider": {"name": "oidc"}}, {}, "auth-provider is deprecated"),
        ({"exec": {"apiVersion": EXEC}}, {}, "exec: it has no command"),
        ({"exec": {"apiVersion": EXEC, "command": "x", "args": [1]}}, {}, "must be in quotes"),
        (None, {"insecure_skip_tls_verify": "true"}, "must be true or false"),
        (None, {"insecure_skip_tls_verify": True}, "exclude each other"),
        (None, {"proxy_url": "ftp://127.0.0.1"}, "proxy-url: a proxy's scheme must be"),
        (None, {"server": "htps://127.0.0.1"}, "is not a URL"),
    ):
        configure(fake, user=user, **cluster)
        assert words in complaint(code=2)
