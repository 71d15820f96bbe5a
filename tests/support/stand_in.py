"""kube-apiserver and its stand-in, started with the flags that envtest gives."""

import contextlib
import copy
import secrets
import ssl
from collections.abc import Iterator
from pathlib import Path

from harness import KUBETAPE
from lib.client import Client, wait_for
from lib.cluster import is_ready, make_certificate, reserved_port, running, write_kubeconfig

ADMIN_TOKEN = secrets.token_hex(16)


def make_credentials(folder: Path) -> None:
    """Writes the files that `flags` names."""
    make_certificate(folder / "apiserver", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
    make_certificate(folder / "clients", "/CN=clients")
    lines = [f"{ADMIN_TOKEN},admin,1,system:masters", 'of-ann,ann,2,"a,b"', "of-bob,bob,3"]
    (folder / "tokens.csv").write_text("\r\n".join(lines))


def flags(folder: Path) -> list[str]:
    return [
        "--allow-privileged=true",
        "--authorization-mode=RBAC",
        "--bind-address=127.0.0.1",
        f"--cert-dir={folder}",
        f"--client-ca-file={folder}/clients.crt",
        f"--token-auth-file={folder}/tokens.csv",
        "--service-account-issuer=https://issuer.example/",
        f"--service-account-key-file={folder}/clients.crt",
        f"--service-account-signing-key-file={folder}/clients.key",
        "--service-cluster-ip-range=10.9.0.0/24",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
    ]


@contextlib.contextmanager
def serving(program: list[object], credentials: Path, folder: Path, *more: str) -> Iterator[Client]:
    """Gives the administrator's client. The program must end well when it is told to."""
    log = folder / "apiserver.log"
    with reserved_port() as port:
        command = [*program, f"--secure-port={port}", *flags(credentials), *more]
        url, user = f"https://127.0.0.1:{port}", {"token": ADMIN_TOKEN}
        write_kubeconfig(folder / "kubeconfig", url, credentials / "apiserver.crt", user)
        client = Client(folder / "kubeconfig")
        with running(command, log) as process:
            wait_for("the apiserver", lambda: is_ready(client, process, log), 180)
            yield client
            if program[0] == KUBETAPE:
                process.terminate()
                assert process.wait(60) == 0, log.read_text()


def stand_in(*options: str) -> list[object]:
    return [KUBETAPE, "stand-in", *options, "--", "kube-apiserver"]


def with_certificate(client: Client, stem: Path | None) -> Client:
    """Another client of that server, with no token, and with STEM.crt if there is a stem."""
    other = copy.copy(client)
    other.headers = {}
    other.context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for authority in client.context.get_ca_certs(binary_form=True):
        other.context.load_verify_locations(cadata=authority)
    if stem:
        other.context.load_cert_chain(f"{stem}.crt", f"{stem}.key")
    other.connection = other.connect()
    return other


def issue_certificate(folder: Path, name: str, subject: str, *options: str) -> Path:
    signer = ["-CA", f"{folder}/clients.crt", "-CAkey", f"{folder}/clients.key"]
    make_certificate(folder / name, subject, *signer, *options)
    return folder / name
