"""Runs a compiler, an installer or a linter."""

import os
import shutil
import subprocess
from pathlib import Path

from lib import releases


def run(folder: Path, *command: str | Path, **variables: str | Path) -> str:
    """Returns what the command printed on standard output. If it fails, the error has all of it."""
    if not shutil.which(command[0]):
        raise releases.UnavailableError(f"{command[0]} is not installed")
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        words = " ".join(map(str, command))
        raise RuntimeError(f"{words} failed:\n{result.stdout}{result.stderr}")
    return result.stdout
