import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from kubernetes import client, config


@pytest.fixture
def controller(kubeconfig: str) -> Iterator[None]:
    """A process of its own, as the kubernetes package reads $KUBECONFIG when it is imported."""
    source = Path(__file__).with_name("notes.py")
    with subprocess.Popen([sys.executable, "-m", "kopf", "run", "-A", source]) as process:
        yield
        process.kill()


@pytest.mark.usefixtures("controller")
def test_a_refused_write_is_tried_again(kubeconfig: str) -> None:
    fault = "status code=500 verb=patch name=board count=2"
    subprocess.run(["kubetape", "fault", "add", fault], check=True)

    api = config.new_client_from_config(kubeconfig)  # type: ignore[no-untyped-call]
    note = {
        "apiVersion": "example.com/v1",
        "kind": "Note",
        "metadata": {"name": "a"},
        "spec": {"text": "hello"},
    }
    client.CustomObjectsApi(api).create_namespaced_custom_object(
        "example.com", "v1", "default", "notes", note
    )
    maps, deadline = client.CoreV1Api(api), time.monotonic() + 60
    while maps.read_namespaced_config_map("board", "default").data != {"a": "hello"}:
        assert time.monotonic() < deadline, "the note never reached the board"
        time.sleep(0.1)
