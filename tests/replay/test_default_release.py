"""Which release the server is like when the user names none."""

import pytest

from harness import make_tape, manifest, node, script
from lib.client import Client


def launched(start, tmp_path, version, *words):
    """The command says that it is that release of kube-scheduler."""
    body = f'[ "$1" = --version ] && echo Kubernetes {version} || exec sleep 1000'
    return start(*words, "--", script(tmp_path / "kube-scheduler", body)).client()


def versions(client: Client, group: str) -> list[str]:
    [found] = [each for each in client.get("/apis")["groups"] if each["name"] == group]
    return [each["version"] for each in found["versions"]]


@pytest.mark.parametrize(
    ("version", "served", "batch"),
    [
        ("v1.18.2", "v1.18.8", ["v1", "v1beta1"]),
        ("v1.12.3-eks-a5565ad", "v1.12.0", ["v1", "v1beta1"]),
        ("v1.36.1", "v1.36.6", ["v1"]),
        ("v1.50.0", "v1.37.2", ["v1"]),
        ("v0.0.0-master", "v1.34.3", ["v1"]),
    ],
)
def test_a_subject_with_a_launcher_gets_its_own(start, tmp_path, version, served, batch):
    client = launched(start, tmp_path, version, "serve")
    assert client.get("/version")["gitVersion"] == served
    assert versions(client, "batch") == batch
    for other in ("/apis/policy/v1/poddisruptionbudgets", "/apis/extensions/v1beta1/replicasets"):
        assert client.get(other)["items"] == []


def test_the_option_wins(start, tmp_path):
    client = launched(start, tmp_path, "v1.18.2", "serve", "--api-version", "1.30")
    assert client.get("/version")["minor"] == "30"


def test_a_replay_gets_the_tape_s(start, tmp_path):
    recorded = start("serve", "--api-version", "1.25", "--save", "old.tape")
    recorded.client()
    recorded.stop()
    client = launched(start, tmp_path, "v1.34.3", "replay", "old.tape")
    assert client.get("/version")["minor"] == "25"
    template = {"spec": {"restartPolicy": "Never", "containers": [{"name": "c", "image": "i"}]}}
    job = manifest("Job", "j", "batch/v1", spec={"template": template})
    created = client.call("POST", "/apis/batch/v1/namespaces/default/jobs", job)
    assert "batch.kubernetes.io/job-tracking" in created["metadata"]["annotations"]


def test_a_tape_that_names_none_leaves_it_to_the_launcher(start, tmp_path):
    tape = make_tape(tmp_path / "imported.tape", [node("a")])
    client = launched(start, tmp_path, "v1.22.1", "replay", tape)
    assert client.get("/version")["minor"] == "22"
