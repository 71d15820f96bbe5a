"""The recipes of docs/guides/shards.md, with less to explore than they ask for."""

import json
import os
import re
import shlex
import shutil
import subprocess

import yaml

from harness import (
    BUILD,
    KUBETAPE,
    PODS,
    ROOT,
    SCHEDULER,
    kubetape,
    make_tape,
    node,
    pod,
    real,
    script,
)
from lib.client import wait_for
from lib.cluster import running
from lib.releases import NEWEST

PAGE = (ROOT / "docs/guides/shards.md").read_text()
FORGETFUL = f"{SCHEDULER} --bug forget-pods-of-deleted-node"
FINDING = "overcommit-after-node-loss"


def test_the_matrix_reports_a_failure_of_two_shards_once(tmp_path):
    jobs = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1])["jobs"]
    explore, merge = (
        next(step["run"] for step in job["steps"] if "kubetape" in step.get("run", ""))
        for job in jobs.values()
    )
    (tmp_path / "bin").mkdir()
    (tmp_path / "shards").mkdir()
    (tmp_path / "bin/kubetape").symlink_to(KUBETAPE)
    (tmp_path / "known-failures").touch()
    make_tape(tmp_path / "t.tape", [node("a"), pod("p", on="a")])
    brief = "t.tape --runs 6 --faults none --fault 'recreate-node name=a'"
    explore = explore.replace("--duration 20m", brief)
    for shard in jobs["explore"]["strategy"]["matrix"]["shard"]:
        command = explore.replace("${{ matrix.shard }}", str(shard))
        command = command.replace("bin/kube-scheduler", FORGETFUL if shard == 2 else str(SCHEDULER))
        subprocess.run(["sh", "-ec", command], check=True)
        (tmp_path / "shard").rename(f"shards/shard-{shard}")
    run = subprocess.run(["sh", "-ec", merge], capture_output=True, text=True)
    assert run.returncode == 1, run.stderr
    assert "seen 2 times" in run.stdout
    assert "1 finding in 6 runs (4 passed, 2 failed" in run.stdout
    assert {path.suffix for path in tmp_path.glob(f"found/{FINDING}.*")} >= {".yaml", ".html"}
    assert f'"./{FINDING}.html"' in (tmp_path / "found/index.html").read_text()
    again = shutil.copytree("shards/shard-2", tmp_path / "again") / "explore.json"
    again.write_text(json.dumps({**json.loads(again.read_text()), "seed": 0}))
    twice = kubetape("merge", *tmp_path.glob("shards/*"), "again", "-o", "twice", code=1).stdout
    assert "seen 4 times" in twice
    assert "1 finding in 8 runs" in twice
    first = "shards/shard-1"
    assert "shard 2 of 4 is missing" in kubetape("merge", first, code=3).stderr
    assert "a shard's own folder" in kubetape("merge", first, "-o", first, code=2).stderr
    assert "both shard 1" in kubetape("merge", first, first, code=2).stderr


def test_the_job_runs_every_shard_once_although_one_fails(cluster, tmp_path):
    def kubectl(*words):
        command = [real(NEWEST, "kubectl"), "--kubeconfig", cluster.kubeconfig, "--cache-dir=cache"]
        subprocess.run([*command, *words], check=True)

    def play_kubelet(shard):
        [container] = shard["spec"]["containers"]
        [variable] = container["env"]
        index = shard["metadata"]["annotations"]["batch.kubernetes.io/job-completion-index"]
        environment = {**os.environ, variable["name"]: index}
        environment["PATH"] = f"{BUILD}:{environment['PATH']}"
        brief = {"--duration=30m": "--runs=8", "kube-scheduler": str(subject)}
        arguments = ["--seed=1", "--faults=none"]
        arguments += [brief.get(word, word) for word in container["args"]]
        code = subprocess.run([*container["command"], *arguments], env=environment).returncode
        status = {"status": {"phase": "Failed" if code else "Succeeded"}}
        path = f"{PODS}/{shard['metadata']['name']}/status"
        cluster.call("PATCH", path, status)
        return code

    def pods():
        return cluster.get(f"{PODS}?labelSelector=job-name%3Dexplore")["items"]

    subject = script(tmp_path / "subject", f"[ $JOB_COMPLETION_INDEX != 3 ] && exec {SCHEDULER}")
    kubectl("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
    kubectl("apply", "--warnings-as-errors", "-f", ROOT / "tools/deploy/explore.yaml")
    manager = [real(NEWEST, "kube-controller-manager"), f"--kubeconfig={cluster.kubeconfig}"]
    manager += ["--controllers=job", "--leader-elect=false", "--secure-port=0"]
    with running(manager, tmp_path / "manager.log"):
        wait_for("the pods", lambda: len(pods()) == 8)
        assert sorted(map(play_kubelet, pods())) == [0] * 7 + [3]
        kubectl(*shlex.split(re.search(r"kubectl (wait .*) --timeout", PAGE)[1]), "--timeout=2m")
    status = cluster.get("/apis/batch/v1/namespaces/default/jobs/explore")["status"]
    assert (status["completedIndexes"], status["failedIndexes"]) == ("0-2,4-7", "3")
    assert len(pods()) == 8
    merged = kubetape("merge", *tmp_path.glob("shard-*"), "-o", "found", code=3).stdout
    assert "in 8 runs (7 passed, 0 failed, 1 inconclusive)" in merged
