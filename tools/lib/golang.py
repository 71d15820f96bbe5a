"""Finds a Go toolchain, installing one if need be, and builds, lints and fetches with it."""

import contextlib
import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from lib import releases
from lib.commands import run

MINOR = 26


def go() -> Path:
    """The go command on PATH if it is new enough, or else conda-forge's."""
    if found := shutil.which("go"):
        version = re.search(r"go1\.(\d+)", run(Path("/"), found, "version"))
        if version and int(version[1]) >= MINOR:
            return Path(found)
    return releases.install(f"go-1.{MINOR}", f"go-nocgo=1.{MINOR}") / "go"


@contextlib.contextmanager
def quick_builds() -> Iterator[dict[str, str]]:
    """Gives the variables with which go leaves out optimisation and debugging data. Only one
    process has them at a time, so that no two compile the same packages."""
    flags = "-trimpath -buildvcs=false '-gcflags=all=-N -l -dwarf=false' '-ldflags=-s -w'"
    with releases.locked("go-build") as built:
        yield {"GOFLAGS": flags, "GOCACHE": str(built), "CGO_ENABLED": "0"}


def run_go(folder: Path, *arguments: str) -> str:
    with quick_builds() as variables:
        return run(folder, go(), *arguments, **variables)


def go_build(folder: Path, program: Path) -> None:
    """An optimised build, for a program whose speed matters."""
    run(folder, go(), "build", "-buildvcs=false", "-o", program)


def lint(folder: Path) -> None:
    """Raises RuntimeError with what gofmt or go vet finds in a module."""
    root = run(folder, go(), "env", "GOROOT").strip()
    if changes := run(folder, f"{root}/bin/gofmt", "-d", "."):
        raise RuntimeError(changes)
    run_go(folder, "vet", "./...")


def module_folder(module: str) -> Path:
    """Where the module cache holds, say, k8s.io/api@v0.37.2. It is fetched if it is not there."""
    # In the root folder, no go.mod has a say.
    return Path(json.loads(run(Path("/"), go(), "mod", "download", "-json", module))["Dir"])
