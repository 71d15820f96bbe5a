"""Installs programs from conda-forge into a cache outside the checkout."""

import contextlib
import fcntl
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

RELEASES = (
    "1.9.8",
    "1.15.0",
    "1.15.4",
    "1.16.4",
    "1.17.5",
    "1.18.2",
    "1.18.8",
    "1.20.3",
    "1.21.2",
    "1.22.4",
    "1.23.5",
    "1.24.3",
    "1.25.3",
    "1.29.4",
    "1.30.3",
    "1.31.4",
    "1.32.3",
    "1.33.4",
    "1.34.3",
)
NEWEST = RELEASES[-1]

# These come as the package "kubernetes", which has kubectl too; the rest as "kubernetes-server".
WHOLE_PACKAGE = {"1.9.8", "1.15.0", "1.15.4", "1.16.4", "1.34.3"}


class UnavailableError(Exception):
    """A program is not in the cache and this machine has no way to install it."""


def minor(release: str) -> int:
    return int(release.split(".")[1])


def cache() -> Path:
    if chosen := os.environ.get("KUBETAPE_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kubetape"


@contextlib.contextmanager
def locked(name: str) -> Iterator[Path]:
    """Keeps other processes away from this entry of the cache, and gives its path."""
    cache().mkdir(parents=True, exist_ok=True)
    with (cache() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield cache() / name


def made_once(name: str, make: Callable[[Path], object]) -> Path:
    """A folder in the cache, which `make` creates the first time. Safe in parallel."""
    with locked(name) as folder:
        finished = folder / ".installed"
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            finished.touch()
    return folder


def install(name: str, package: str) -> Path:
    """Returns the bin folder of `package`, installed once under `name`."""

    def create(prefix: Path) -> None:
        found = (shutil.which(name) for name in ("micromamba", "mamba", "conda"))
        installer = next((path for path in found if path), None)
        if installer is None:
            raise UnavailableError(f"installing {package} needs micromamba, mamba or conda")
        channel = ["--override-channels", "-c", "conda-forge"]
        command = [installer, "create", "-q", "-y", "-p", str(prefix), *channel, package]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")

    return made_once(name, create) / "bin"


def binary(release: str, program: str) -> Path:
    """The path of, say, kube-scheduler 1.18.8."""
    package = "kubernetes" if release in WHOLE_PACKAGE else "kubernetes-server"
    return install(f"kubernetes-{release}", f"{package}={release}") / program
