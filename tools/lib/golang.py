"""Finds a Go toolchain, installing one if need be, and fetches Go modules with it."""

import json
import shutil
import subprocess
from pathlib import Path

from lib import releases

VERSION = "1.26"


def go() -> Path:
    """The go command on PATH, or else conda-forge's."""
    if found := shutil.which("go"):
        return Path(found)
    return releases.install(f"go-{VERSION}", f"go-nocgo={VERSION}") / "go"


def module_folder(module: str) -> Path:
    """Where the module cache holds, say, k8s.io/api@v0.37.2. It is fetched if it is not there."""
    command = [str(go()), "mod", "download", "-json", module]
    # In the root folder, no go.mod has a say.
    result = subprocess.run(command, cwd="/", capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
    return Path(json.loads(result.stdout)["Dir"])
