"""The objects that the benchmarks use, and how they measure a server."""

import argparse
import contextlib
import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lib.client import Client, Json, Watch, wait_for
from lib.cluster import running

PODS = "/api/v1/namespaces/default/pods"
PREFIXES: dict[str, list[tuple[float, str]]] = {
    "s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs")],
    "B": [(1e6, "MB"), (1e3, "KB")],
}


def pod(name: str) -> Json:
    """A web server's pod. It is about 4 KB once it has its defaults and managedFields."""
    probe = {"httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 5}
    container = {
        "name": "web",
        "image": "shop/web:1.42.0",
        "args": ["--listen=:8080", "--config=/etc/web/config.yaml", "--log-format=json"],
        "ports": [{"name": "http", "containerPort": 8080}],
        "env": [{"name": f"SETTING_{i}", "value": f"value-of-setting-{i}"} for i in range(8)],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "1Gi"}},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/web"}],
        "readinessProbe": probe,
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": name,
            "labels": {"app": "web", "tier": "front", "pod-template-hash": "7d9c6b5f48"},
            "annotations": {"checksum/config": "0123456789abcdef" * 4},
        },
        "spec": {
            "containers": [container],
            "volumes": [{"name": "config", "configMap": {"name": "web"}}],
        },
    }


def node(name: str) -> Json:
    room = {"cpu": "64", "memory": "256Gi", "pods": "110"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
        "status": {"capacity": room, "allocatable": room},
    }


def process_cpu(pid: int) -> float:
    """Seconds that all its threads have run, in the kernel too. /proc counts only ticks."""
    return time.clock_gettime(~pid << 3 | 2)  # the clock that clock_getcpuclockid(3) names


def process_memory(pid: int, line: str) -> int:
    """Resident bytes: "VmRSS" for now, and "VmHWM" for the most that there have been."""
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(re.findall(rf"{line}:\s*(\d+) kB", status)[0])


@dataclass
class Server:
    client: Client
    pids: Sequence[int]

    def cpu(self) -> float:
        return sum(map(process_cpu, self.pids))

    def memory(self, line: str = "VmRSS") -> int:
        return sum(process_memory(pid, line) for pid in self.pids)

    def revision(self) -> str:
        return str(self.client.get(f"{PODS}?limit=1")["metadata"]["resourceVersion"])


def add_program_option(parser: argparse.ArgumentParser) -> None:
    def program(path: str) -> Path:
        if not Path(path).is_file():
            raise argparse.ArgumentTypeError(f"there is no {path}: tools/demo builds it")
        return Path(path).resolve()

    built = str(Path(__file__).resolve().parents[2] / "build/kubetape")
    parser.add_argument("--kubetape", type=program, default=built, help="default: build/kubetape")


@contextlib.contextmanager
def fake_server(kubetape: Path, folder: Path, verb: str, *arguments: object) -> Iterator[Server]:
    kubeconfig, log = folder / "kubeconfig", folder / "kubetape.log"
    kubeconfig.unlink(missing_ok=True)
    with running([kubetape, verb, "--kubeconfig-out", kubeconfig, *arguments], log) as process:
        wait_for("kubetape", lambda: kubeconfig.exists() or process.poll() is not None, 900)
        if not kubeconfig.exists():
            raise RuntimeError(f"kubetape exited:\n{log.read_text()}")
        client = Client(kubeconfig)
        client.get("/version")
        yield Server(client, [process.pid])


def read_event(watch: Watch) -> bytes:
    """The next event in either encoding, unparsed, so that the client stays cheap."""
    response = watch.response
    if "protobuf" in response.headers["Content-Type"]:
        event = response.read(int.from_bytes(response.read(4), "big"))
    else:
        event = response.readline()
    if not re.search(b"ADDED|MODIFIED", event[:20]):
        raise RuntimeError(f"a watch gave {event[:300]!r} in place of an event")
    return event


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[1]
    return f"{cores} cores of {model[1] if model else 'some kind'}, five-minute load {load:.0f}"


def spell(value: float, unit: str) -> str:
    """Seconds ("s") and bytes ("B") get a prefix."""
    steps = PREFIXES.get(unit, [(1, unit)])
    size, name = next((step for step in steps if value >= step[0]), steps[-1])
    return f"{value / size:,.{0 if value / size >= 20 else 1}f} {name}".strip()


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
