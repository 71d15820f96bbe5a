"""Runs etcd and a real kube-apiserver on loopback."""

import base64
import contextlib
import http.client
import json
import secrets
import socket
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from lib import releases
from lib.client import Client, Json, wait_for


@contextlib.contextmanager
def reserved_port() -> Iterator[int]:
    """Holds a free port: bound but not listening, it is given to nobody who asks for any port,
    yet a Go server, which sets SO_REUSEADDR as we do, can listen on it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextlib.contextmanager
def running(command: Sequence[object], log: Path) -> Iterator["subprocess.Popen[bytes]"]:
    with log.open("ab") as output:
        arguments = [str(word) for word in command]
        process = subprocess.Popen(arguments, stdout=output, stderr=subprocess.STDOUT)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def make_certificate(stem: Path, subject: str, *options: str) -> None:
    """Writes STEM.crt and STEM.key, self-signed unless `options` name an issuer."""
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    files = ["-keyout", f"{stem}.key", "-out", f"{stem}.crt"]
    subprocess.run([*request, *files, "-subj", subject, *options], check=True, capture_output=True)


def write_kubeconfig(path: Path, url: str, authority: Path, user: Json) -> None:
    data = base64.b64encode(authority.read_bytes()).decode()
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "c", "cluster": {"server": url, "certificate-authority-data": data}}],
        "users": [{"name": "u", "user": user}],
        "contexts": [{"name": "real", "context": {"cluster": "c", "user": "u"}}],
        "current-context": "real",
    }
    path.write_text(json.dumps(config))


def apiserver_flags(release: str, folder: Path) -> list[str]:
    flags = [
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--tls-cert-file={folder}/server.crt",
        f"--tls-private-key-file={folder}/server.key",
        f"--client-ca-file={folder}/server.crt",
        f"--token-auth-file={folder}/tokens.csv",
        f"--service-account-key-file={folder}/server.key",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--endpoint-reconciler-type=none",
    ]
    minor = releases.minor(release)
    if minor >= 10:
        flags.append("--disable-admission-plugins=ServiceAccount,TaintNodesByCondition")
    if minor >= 20:
        flags.append(f"--service-account-signing-key-file={folder}/server.key")
        flags.append("--service-account-issuer=https://kubernetes.default.svc")
    if minor < 24:
        flags.append("--insecure-port=0")
    return flags


def is_ready(client: Client, process: "subprocess.Popen[bytes]", log: Path) -> bool:
    if process.poll() is not None:
        raise RuntimeError(f"kube-apiserver exited:\n{log.read_text()[-3000:]}")
    try:
        paths = ("/healthz", "/api/v1/namespaces/default")
        return all(client.send("GET", path).code == 200 for path in paths)
    except (OSError, http.client.HTTPException):
        return False


class Cluster(Client):
    """A client that also runs its apiserver."""

    def __init__(self, kubeconfig: Path, command: Sequence[object], etcd_url: str) -> None:
        super().__init__(kubeconfig)
        self.command, self.etcd_url = command, etcd_url
        self.pids: dict[str, int] = {}
        self.apiserver = contextlib.ExitStack()

    def start(self, *flags: str) -> None:
        """Kills the apiserver if it runs, and starts it with these flags too."""
        self.apiserver.close()
        log = self.kubeconfig.parent / "apiserver.log"
        process = self.apiserver.enter_context(running([*self.command, *flags], log))
        self.pids["kube-apiserver"] = process.pid
        wait_for("kube-apiserver", lambda: is_ready(self, process, log), 180)


@contextlib.contextmanager
def real_cluster(release: str, folder: Path, *flags: str) -> Iterator[Cluster]:
    """Gives a client of a new cluster. FOLDER/server.crt also signs client certificates."""
    apiserver = releases.binary(release, "kube-apiserver")
    make_certificate(folder / "server", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
    token = secrets.token_hex(16)
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    with contextlib.ExitStack() as stack:
        port, etcd_port, peer_port = (stack.enter_context(reserved_port()) for _ in range(3))
        etcd_url, peer_url = f"http://127.0.0.1:{etcd_port}", f"http://127.0.0.1:{peer_port}"
        etcd = [
            "etcd",
            f"--data-dir={folder}/etcd",
            f"--listen-client-urls={etcd_url}",
            f"--advertise-client-urls={etcd_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
        ]
        etcd_process = stack.enter_context(running(etcd, folder / "etcd.log"))
        command = [apiserver, f"--etcd-servers={etcd_url}", f"--secure-port={port}"]
        command += [*apiserver_flags(release, folder), *flags]
        kubeconfig = folder / "kubeconfig"
        url = f"https://127.0.0.1:{port}"
        write_kubeconfig(kubeconfig, url, folder / "server.crt", {"token": token})
        client = Cluster(kubeconfig, command, etcd_url)
        client.pids["etcd"] = etcd_process.pid
        stack.enter_context(client.apiserver)
        client.start()
        yield client
