"""`kubetape envtest`, and the stand-ins that it makes. tests/fakeapi/test_users.py compares their
answers with the real server's."""

import http.client
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import webhook
from harness import MAPS, PODS, configmap, is_alive, kubetape, manifest, node, pod
from lib.client import wait_for
from lib.cluster import reserved_port, running
from stand_in import flags, make_credentials, serving, stand_in, with_certificate


@pytest.fixture(scope="module")
def credentials(tmp_path_factory):
    folder = tmp_path_factory.mktemp("credentials")
    make_credentials(folder)
    return folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "it's a cache"))


def assets(*options):
    return Path(kubetape("envtest", *options).stdout.removesuffix("\n"))


def health_of(port):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status
    except ConnectionError:
        return None
    finally:
        connection.close()


def test_the_folder_depends_on_its_options():
    plain, old = assets(), assets("--api-version", "1.30")
    assert plain == assets() != old
    versions = [subprocess.check_output([f / "kube-apiserver", "--version"]) for f in (plain, old)]
    assert versions == [b"Kubernetes v1.34.3\n", b"Kubernetes v1.30.3\n"]
    # envtest passes --insecure-port only to a server whose help names it.
    for program in ("kube-apiserver", "etcd"):
        assert b"insecure-port" not in subprocess.check_output([plain / program, "--help"])


@pytest.mark.parametrize("fault", ["reorder", "restart", "nonsense"])
def test_a_bad_fault_is_refused_at_once(fault, monkeypatch):
    assert f"fault '{fault}'" in kubetape("envtest", "--fault", fault, code=2).stderr
    monkeypatch.setenv("KUBETAPE_FAULTS", fault)
    assert f"fault '{fault}'" in kubetape("envtest", code=2).stderr


def test_faults_come_from_options_and_from_the_environment(credentials, tmp_path, monkeypatch):
    folder = assets("--fault", 'status code=418 resource=pods message="it\'s $HOME"')
    faults = "status code=429 resource=nodes message='a; b';\r\n status code=409 resource=secrets"
    monkeypatch.setenv("KUBETAPE_FAULTS", faults)
    monkeypatch.setenv("KUBETAPE_SEED", "7")
    with serving([folder / "kube-apiserver"], credentials, tmp_path) as client:
        answers = [client.send("GET", f"/api/v1/{p}").json for p in ("pods", "nodes", "secrets")]
    assert [answer["code"] for answer in answers] == [418, 429, 409]
    assert [answer["message"] for answer in answers[:2]] == ["it's $HOME", "a; b"]
    assert "KUBETAPE_SEED=7" in (tmp_path / "apiserver.log").read_text()


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        ("--audit-log-path=audit.log", "audit-log-path"),
        ("--oidc_client_id=x", "oidc-client-id"),
        ("--insecure-port=8080", "insecure-port"),
        ("--feature-gates=WatchList=true,MutatingAdmissionPolicy=true", "MutatingAdmissionPolicy"),
        ("--feature-gates=WatchList=false", "WatchList"),
        ("--feature-gates=NoSuchGate=true", "NoSuchGate"),
        ("--enable-admission-plugins=Priority,AlwaysPullImages", "AlwaysPullImages"),
        ("--disable-admission-plugins=NamespaceLifecycle", "NamespaceLifecycle"),
        ("--authorization-mode=Webhook", "Webhook"),
        ("--runtime-config=api/all=false", "api/all"),
        ("--runtime-config=apps/v1/deployments=false", "apps/v1/deployments"),
        ("--service-cluster-ip-range=fd00::/108", "service-cluster-ip-range"),
    ],
)
def test_what_would_change_answers_is_refused_by_name(flag, name):
    run = kubetape("stand-in", "--", "kube-apiserver", flag, "--version", code=2)
    assert f"--ignore {name}`" in run.stderr
    kubetape("stand-in", "--ignore", name, "--", "kube-apiserver", flag, "--version")


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--secure-port=99999", "is no port"),
        ("--anonymous-auth=maybe", "neither true nor false"),
        ("--client-ca-file=missing.crt", "missing.crt"),
        ("--service-account-signing-key-file=junk", "no private RSA or ECDSA key"),
        ("--token-auth-file=junk", "line 1 of the token file"),
        ("--tls-cert-file=junk", "server certificate is missing or is not PEM"),
        ("--service-cluster-ip-range=10.0.0.0/31", "is no network"),
    ],
)
def test_bad_flags(credentials, flag, words):
    Path("junk").write_text("junk\n")
    run = kubetape("stand-in", "--", "kube-apiserver", *flags(credentials), flag, code=None)
    assert run.returncode and words in run.stderr


def test_flags_that_are_honoured(credentials, tmp_path):
    more = ["--v", "2", "", "--watch-cache=false", "--feature-gates=DynamicResourceAllocation=true"]
    more += ["--runtime-config=resource.k8s.io/v1beta2,batch/v1=false", "--allow-privileged=false"]
    more += ["--disable-admission-plugins=ServiceAccount,TaintNodesByCondition"]
    more += ["--disable-admission-plugins=Priority,DefaultTolerationSeconds"]
    with serving(stand_in(), credentials, tmp_path, *more, "--anonymous-auth=false") as client:
        versions = [v["groupVersion"] for g in client.get("/apis")["groups"] for v in g["versions"]]
        assert "resource.k8s.io/v1beta2" in versions and "batch/v1" not in versions
        paths = ["resource.k8s.io/v1beta2/deviceclasses", "resource.k8s.io/v1beta1/deviceclasses"]
        codes = [client.send("GET", f"/apis/{path}").code for path in (*paths, "batch/v1/jobs")]
        assert codes == [200, 404, 404]
        assert "taints" not in client.call("POST", "/api/v1/nodes", node("n"))["spec"]
        made = client.call("POST", PODS, pod("p", priorityClassName="missing"))
        assert not {"serviceAccountName", "priority", "tolerations"} & set(made["spec"])
        box = {"name": "c", "image": "i", "securityContext": {"privileged": True}}
        refused = client.send("POST", PODS, manifest("Pod", "q", spec={"containers": [box]}))
        assert "disallowed by cluster policy" in refused.json["message"]
        assert with_certificate(client, None).send("GET", "/healthz").code == 401


def test_a_webhook_can_be_mapped(credentials, tmp_path):
    with webhook.serving(*webhook.certify(tmp_path)) as hooks:
        hook = hooks.hook("v", webhook.deny(message="reached"))
        del hook["clientConfig"]["url"]
        hook["clientConfig"]["service"] = {"namespace": "shop", "name": "hooks", "path": "/0"}
        folder = assets("--webhook", f"shop/hooks={hooks.port}")
        with serving([folder / "kube-apiserver"], credentials, tmp_path) as client:
            made = webhook.configuration("Validating", "c", hook)
            client.call("POST", webhook.configurations("Validating"), made)
            assert "reached" in client.send("POST", MAPS, configmap("m")).json["message"]


def test_the_most_generous_mode_of_authorization_decides(credentials, tmp_path):
    with serving(stand_in(), credentials, tmp_path, "--authorization_mode=AlwaysAllow") as client:
        assert client.send("GET", MAPS, headers={"Authorization": "Bearer of-bob"}).code == 200
        assert with_certificate(client, None).send("GET", MAPS).code == 401


def test_only_an_administrator_steers_it(credentials, tmp_path):
    with serving(stand_in(), credentials, tmp_path) as client:
        path, bob = "/kubetape/v1/faults", {"Authorization": "Bearer of-bob"}
        assert client.send("GET", path).code == 200
        assert client.send("GET", path, headers=bob).code == 401
        assert with_certificate(client, None).send("GET", path).code == 401


def test_an_etcd_serves_one_apiserver(credentials, tmp_path):
    folder = assets()
    with reserved_port() as port:
        url = f"http://127.0.0.1:{port}"
        with running([folder / "etcd", f"--listen-client-urls={url}"], tmp_path / "etcd.log"):
            wait_for("etcd", lambda: health_of(port) == 200)
            with serving(stand_in(), credentials, tmp_path, f"--etcd-servers={url}") as client:
                client.call("POST", MAPS, configmap("lost"))
            again = kubetape("stand-in", "--", "kube-apiserver", f"--etcd-servers={url}", code=2)
    assert "cannot restart onto them" in again.stderr
    Path("data/member").mkdir(parents=True)
    assert "cannot read" in kubetape("stand-in", "--", "etcd", "--data-dir=data", code=2).stderr


def test_a_refusal_reaches_a_test_that_drops_its_servers_output():
    code = "import subprocess, sys; subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL)"
    words = [sys.executable, "-c", code, assets() / "kube-apiserver", "--audit-log-path=x"]
    run = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "--audit-log-path" in run.stderr


@pytest.mark.parametrize("program", ["etcd", "kube-apiserver"])
def test_it_does_not_outlive_its_test(program, tmp_path):
    with reserved_port() as port:
        flag = f"--listen-client-urls=http://127.0.0.1:{port}"
        flag = flag if program == "etcd" else f"--secure-port={port}"
        words = ["sh", "-c", '"$@" & echo $!; wait', "sh", assets() / program, flag]
        with running(words, tmp_path / "log"):
            wait_for("its port", lambda: is_listening(port))
    pid = int((tmp_path / "log").read_text().split()[0])
    wait_for("it to end", lambda: not is_alive(pid))


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
