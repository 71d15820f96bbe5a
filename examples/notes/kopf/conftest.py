from collections.abc import Iterator
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

MANIFESTS = str(Path(__file__).parent / "../manifests.yaml")


@pytest.fixture
def kubeconfig(monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    """Runs a fake apiserver for one test, and points $KUBECONFIG at it."""
    # kubetape runs this once it is ready, and serves until cat's input ends.
    script = 'echo "$KUBECONFIG"; exec cat'
    command = ["kubetape", "serve", "--load", MANIFESTS, "--", "sh", "-c", script]
    with Popen(command, stdin=PIPE, stdout=PIPE, text=True) as server:
        assert server.stdout
        path = server.stdout.readline().strip()
        assert path, "kubetape did not start"
        monkeypatch.setenv("KUBECONFIG", path)
        yield path
    assert server.returncode == 0, "kubetape failed, or a fault never fired"
