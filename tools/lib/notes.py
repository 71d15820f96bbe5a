"""Builds and lints the controllers of examples/notes, one for each client library.

All work is done in a copy of a controller's folder. What takes long to make is kept in the cache.
"""

import hashlib
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lib import golang, releases
from lib.commands import run

NOTES = Path(__file__).resolve().parents[2] / "examples/notes"
MANIFESTS = NOTES / "manifests.yaml"
# The tests of these run in CI.
USUAL = ("go", "kopf")

Command = list[str | Path]


def name_after(stem: str, requirements: Path) -> str:
    return f"{stem}-{hashlib.sha256(requirements.read_bytes()).hexdigest()[:12]}"


def build_go(folder: Path) -> Command:
    golang.run_go(folder, "build", "-o", "notes")
    return [folder / "notes"]


def python(folder: Path) -> Path:
    """That of a virtual environment with kopf in it."""
    requirements = folder / "requirements.txt"

    def create(venv: Path) -> None:
        run(folder, sys.executable, "-m", "venv", venv)
        run(folder, venv / "bin/pip", "install", "--requirement", requirements)

    return releases.made_once(name_after("kopf", requirements), create) / "bin/python"


def build_kopf(folder: Path) -> Command:
    return [python(folder), "-m", "kopf", "run", "--all-namespaces", folder / "notes.py"]


def lint_kopf(folder: Path) -> None:
    """tools/lint runs ruff on it, but Debian's mypy does not see kopf."""
    run(folder, python(folder), "-m", "mypy", "--strict", ".")


def build_rust(folder: Path) -> Command:
    with releases.locked("rust-build") as built:
        run(folder, "cargo", "build", CARGO_TARGET_DIR=built)
        return [shutil.copy(built / "debug/notes", folder)]


def lint_rust(folder: Path) -> None:
    run(folder, "cargo", "fmt", "--check")
    with releases.locked("rust-build") as built:
        run(folder, "cargo", "clippy", "--", "--deny=warnings", CARGO_TARGET_DIR=built)


def build_java(folder: Path) -> Command:
    """Its pom.xml makes every warning of javac an error."""
    with releases.locked("java-build"):
        goals = ["compiler:compile", "dependency:build-classpath", "-Dmdep.outputFile=classpath"]
        run(folder, "mvn", "--batch-mode", "--quiet", *goals)
    classes = f"{folder}/target/classes:{(folder / 'classpath').read_text()}"
    return ["java", "-XX:TieredStopAtLevel=1", "-cp", classes, "notes.NoteReconciler"]


def node(folder: Path) -> Path:
    """Gives the folder its packages. Returns a node that is new enough to run TypeScript."""
    programs = releases.install("nodejs-24", "nodejs=24")

    def create(packages: Path) -> None:
        packages.mkdir()
        shutil.copy(folder / "package.json", packages)
        run(packages, programs / "node", programs / "npm", "install", "--ignore-scripts")

    packages = releases.made_once(name_after("node", folder / "package.json"), create)
    (folder / "node_modules").symlink_to(packages / "node_modules")
    return programs / "node"


def build_node(folder: Path) -> Command:
    return [node(folder), folder / "notes.ts"]


def lint_node(folder: Path) -> None:
    program = node(folder)
    run(folder, program, "node_modules/.bin/tsc")
    run(folder, program, "node_modules/.bin/biome", "check", "--error-on-warnings", "notes.ts")


@dataclass(frozen=True)
class Library:
    """Each function takes a new copy of the controller's folder."""

    build: Callable[[Path], Command]  # returns the command that starts the controller
    lint: Callable[[Path], object]  # raises RuntimeError with what it has found


LIBRARIES = {
    "go": Library(build_go, golang.lint),
    "kopf": Library(build_kopf, lint_kopf),
    "rust": Library(build_rust, lint_rust),
    "java": Library(build_java, build_java),
    "node": Library(build_node, lint_node),
}


def copy(library: str, parent: Path) -> Path:
    """Copies a controller's folder into `parent`, and the manifests beside it."""
    shutil.copy(MANIFESTS, parent)
    products = shutil.ignore_patterns("node_modules", "target", "__pycache__", ".*")
    return Path(shutil.copytree(NOTES / library, parent / library, ignore=products))
