"""The README and the manual are true: their commands run, their output is real, their links lead.

A page with shell blocks has a function below, which runs each block or says why it cannot. A block
marked `text` that follows one is its output. The shell starts in a folder that looks like the
checkout, with the newest Kubernetes programs on its PATH and what the pages take for granted.
"""

import json
import os
import random
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from harness import (
    BUILD,
    COLLECTOR,
    MAPS,
    NODES,
    PODS,
    ROOT,
    SCHEDULER,
    audited,
    brief,
    configmap,
    exported,
    kubetape,
    make_tape,
    manifest,
    node,
    pod,
    real,
    script,
)
from histories import deleted, in_order, placed, unschedulable
from histories import running as running_on
from lib import golang, notes
from lib.client import wait_for
from lib.cluster import real_cluster, running
from lib.releases import NEWEST, RELEASES, UnavailableError
from pages import FENCE, PAGES, SHELLS, Reader, Shell, shell_blocks
from tapefile import find_blocks, flipped
from webhook import configuration, rule

COPIER = ROOT / "examples/copier/copier.py"
ORIGINAL = configmap("settings", labels={"copy": "yes"})
RECORDING = {"kubetape record": "kubetape: recording"}
TERMINATED = 143
WALKS = {}
# These share one cluster, and so one worker.
ON_A_CLUSTER = (
    "README.md",
    "docs/guides/controller.md",
    "docs/reference/proxy.md",
    "docs/reference/record.md",
)


def name_of(path):
    return str(path.relative_to(ROOT))


def walks(name):
    return lambda function: WALKS.setdefault(name, function)


def link(name, target):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).symlink_to(target)


class Desk(Reader):
    """A reader, and what a page supposes that they have."""

    def __init__(self, path, shell, request):
        super().__init__(path, shell)
        self.request = request

    def use(self, kubeconfig):
        assert self.shell.run(f"export KUBECONFIG='{kubeconfig}'") == 0

    def use_cluster(self):
        assert name_of(self.path) in ON_A_CLUSTER
        self.use(
            Path(shutil.copy(self.request.getfixturevalue("staging").kubeconfig, ".")).resolve()
        )

    def yaml(self):
        return next(text for kind, text in FENCE.findall(self.path.read_text()) if kind == "yaml")


@pytest.fixture(scope="module")
def staging(tmp_path_factory):
    with real_cluster(NEWEST, tmp_path_factory.mktemp("staging")) as cluster:
        cluster.call("POST", "/api/v1/namespaces", manifest("Namespace", "copies"))
        cluster.call("POST", MAPS, ORIGINAL)
        yield cluster


@pytest.fixture
def desk(path, tmp_path, monkeypatch, request, own_folder):
    programs = real(NEWEST, "kubectl").parent
    for name in ("kubectl", "kube-scheduler", "kube-controller-manager"):
        link(f".bin/{name}", programs / name)
    link(".bin/kubetape", BUILD / "kubetape")
    monkeypatch.setenv("PATH", f"{tmp_path / '.bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("KUBECACHEDIR", str(tmp_path / ".kubectl"))
    for name in ("examples", "fixtures", "suites"):
        link(name, ROOT / name)
    link("build", BUILD)
    link("my-controller", COPIER)
    Path("manifests").mkdir()
    Path("manifests/all.json").write_text(
        f"{json.dumps(manifest('Namespace', 'copies'))}\n{json.dumps(ORIGINAL)}"
    )
    shutil.copy(ROOT / "fixtures/tapes/full-node.tape", "incident.tape")
    shell = Shell(tmp_path / ".shell")
    yield Desk(path, shell, request)
    shell.close()
    assert not re.search("Sanitizer|runtime error:", shell.output), shell.output


@walks("README.md")
def readme(page):
    for command in page.excuse("tools/demo", "one of them is what runs this test"):
        assert command.split()[0] in (ROOT / ".ci/run").read_text().split()
    page.run("export PATH", 0, 1)
    page.use_cluster()
    assert page.shell.run("kubectl config rename-context real staging") == 0
    os.remove("incident.tape")
    page.run("kubetape record", 0, 3, until=RECORDING)
    assert "no pod waited for the scheduler" in page.shell.output
    edits = {
        "test scheduler": "test scheduler/pod-recreated-on-other-node",
        "--as scheduler -- kube-scheduler": f"--as scheduler --runs 1 --seed 2 -- {SCHEDULER}",
    }
    page.run("kubetape test", 1, 0, edits=edits)
    assert "alive: the subject exited" in page.shell.output
    until = {"kubetape serve": "copied settings", "kubetape proxy": "starting over after 410"}
    page.run("kubetape serve", TERMINATED, TERMINATED, until=until)
    assert "starting over after 500" in page.shell.output


@walks("docs/guides/schedulers.md")
def schedulers(page):
    page.excuse("kubetape test", "Volcano is not ours to build")
    shipped = yaml.safe_load((ROOT / "examples/launchers/volcano.yaml").read_text())
    assert yaml.safe_load(page.yaml()).items() <= shipped.items()


@walks("docs/guides/incident.md")
def incident(page):
    """The incident is a real one, of a cluster of 1.18.8."""

    def is_bound(name):
        return lambda: cluster.get(f"{PODS}/{name}")["spec"].get("nodeName")

    link("old/kube-scheduler", real("1.18.8", "kube-scheduler"))
    link("new/kube-scheduler", real(NEWEST, "kube-scheduler"))
    os.remove("incident.tape")
    os.mkdir("cluster")
    scheduler = ["old/kube-scheduler", "--kubeconfig=cluster/kubeconfig", "--leader-elect=false"]
    with (
        real_cluster("1.18.8", Path("cluster").resolve()) as cluster,
        running([*scheduler, "--secure-port=0", "--port=0"], Path("scheduler.log")),
    ):
        cluster.call("POST", NODES, node("worker-1"))
        cluster.call("POST", PODS, pod("web-0", "900m"))
        wait_for("the first bind", is_bound("web-0"))
        # A second bind shows that it has heard of the first from the apiserver.
        cluster.call("POST", PODS, pod("small", "0"))
        wait_for("the second bind", is_bound("small"))
        cluster.call("DELETE", f"{PODS}/small?gracePeriodSeconds=0")
        page.use(cluster.kubeconfig)
        page.run("kubetape record")
        page.shell.wait_for("the recorder", lambda: "kubetape: recording" in page.shell.output)
        cluster.call("DELETE", f"{NODES}/worker-1")
        wait_for("the loss", lambda: ("DELETED", "worker-1") in map(brief, exported("flight.tape")))
        cluster.call("POST", NODES, node("worker-1"))
        wait_for("the return", lambda: log_of("nodes").count("worker-1") == 2)
        cluster.call("POST", PODS, pod("web-1", "900m"))
        wait_for("the wrong bind", lambda: "web-1  Pending on worker-1" in log_of("pods"))
        page.run("kubetape tape cut")
        assert page.shell.run("kill $!; wait $!") == 0
    page.run("kubetape replay", 1, 0)
    page.run("kubetape replay")
    # Each object that is not on the tape saves shrinking some runs.
    kubetape("tape", "cut", "incident.tape", "-o", "less.tape", "--resources", "nodes,pods")
    page.run("kubetape explore", 1, 0, edits={"incident.tape": "less.tape"})
    page.run("kubetape tape cut")
    shared = kubetape("tape", "export", "shared.tape").stdout
    assert ('"kind":"Pod"' in shared, "web-1" in shared) == (True, False)


def log_of(resource):
    return kubetape("tape", "log", "flight.tape", "--resources", resource).stdout


@walks("docs/guides/ci.md")
def ci(page):
    link("bin/kube-scheduler", real(NEWEST, "kube-scheduler"))
    link("bin/my-scheduler", real(NEWEST, "kube-scheduler"))
    page.run("kubetape test", 1)
    two = "test scheduler/bind-refused scheduler/pod-recreated-on-other-node"
    page.run("cat >known-failures", edits={"test scheduler": two})
    assert 'skipped="1"' in Path("results/junit.xml").read_text()
    profile = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
    Path("profile.yaml").write_text(
        yaml.dump(profile | {"profiles": [{"schedulerName": "packer"}]})
    )
    page.run("cat >start-scheduler")


@walks("docs/guides/controller.md")
def controller(page):
    def by_hand(edits=None, pause=None):
        page.run("kubetape serve", edits=edits)
        page.run("id=", edits=pause)
        page.run("kubetape fault remove")
        assert page.shell.run("wait $!") == TERMINATED

    by_hand()
    assert page.yaml() == (ROOT / "examples/copier/missed-deletion.yaml").read_text()
    page.run("kubetape test", 1, 0)
    page.finish()
    page.use_cluster()
    page.done = 0
    # An event from a real cluster takes less time to come than a person does to type, but some.
    arrival = "until kubetape clients | grep -q held; do sleep 0.2; done; kubetape clients"
    edits = {
        "kubetape serve": "kubetape proxy --context real",
        "kubectl create namespace copies\n": "",
    }
    by_hand(edits, {"kubetape clients": arrival})
    page.excuse("kubetape test", "it has just run")


@walks("docs/guides/sweep.md")
def sweep(page: Desk) -> None:
    assert page.yaml() == (ROOT / "examples/fleet/workload.yaml").read_text()
    page.run("kubetape explore", 1)
    page.run("kubetape test", 1, 0)


@walks("docs/guides/libraries.md")
def libraries(page: Desk) -> None:
    try:
        link(".bin/go", golang.go())
    except UnavailableError as reason:
        pytest.skip(str(reason))
    # A first build takes longer than a page's command may.
    Path("warm").mkdir()
    notes.build_go(notes.copy("go", Path("warm")))
    with golang.quick_builds() as variables:
        assert page.shell.run(shlex.join(["export", *map("=".join, variables.items())])) == 0
        page.run("go build")


@walks("docs/reference/checks.md")
def checks(page):
    page.run("kubetape replay", 1)
    until = {"--as scheduler": "its checks have begun", "--as gc": "export KUBECONFIG"}
    page.run("kubetape serve", 3, 3, until=until)
    assert "no pod waited for the scheduler" in page.shell.output


@walks("docs/reference/conformance.md")
def conformance(page):
    link("my-scheduler", SCHEDULER)
    link("my.yaml", ROOT / "suites/scheduler/bind-refused.yaml")
    # test_conformance.py runs the whole suites.
    edits = {
        "test scheduler ": "test scheduler/bind-refused ",
        "gc controllers": "gc/wrong-scope-404",
    }
    page.run("kubetape test", edits=edits)


@walks("docs/reference/placement.md")
def placement(page):
    page.run("kubetape test", 1)


@walks("docs/reference/control.md")
def control(page):
    page.run("kubetape serve")
    assert "\nADDED configmaps/settings\n" in page.shell.output
    page.run("echo")


@walks("docs/reference/explore.md")
def explore(page):
    """incident.md's walk shrinks a failure. Here the page's own scenario stands in for that."""
    old = real("1.18.8", "kube-scheduler")
    link("mended-scheduler", SCHEDULER)
    Path("known").write_text("overcommit-after-node-loss")
    os.mkdir("found")
    Path("found/overcommit-after-node-loss.yaml").write_text(page.yaml())
    [result] = json.loads(kubetape("test", "found", "--json", "--", old, code=1).stdout)["results"]
    assert [failure["check"] for failure in result["failures"]] == ["no-overcommit"]
    short = f"--faults recreate-node,reorder --seed 2 --runs 4 --expect known -- {old}"
    page.run("kubetape explore", edits={"-- kube-scheduler": short})
    found = json.loads(Path("found/explore.json").read_text())["findings"]
    assert [(f["name"], f["status"]) for f in found] == [("overcommit-after-node-loss", "known")]
    page.run("kubetape explore", edits={"scheduler --": "scheduler --runs 1 --", "30m": "1s"})


@walks("docs/reference/faults.md")
def faults(page):
    page.run("kubetape replay", 0, TERMINATED, until={"kubetape serve": "copied settings"})
    [plan] = [text for kind, text in FENCE.findall(page.path.read_text()) if not kind]
    Path("plan").write_text(plan)
    said = kubetape("serve", "--faults-file", "plan", "--", "true", code=3).stderr
    assert said.count("fired 0 times") == 3


OPERATOR = """
import os, sys
from pathlib import Path
from harness import MAPS, configmap
from lib.client import Client
from webhook import labelling, serving
with serving(Path(sys.argv[4], "tls.crt"), Path(sys.argv[4], "tls.key"), int(sys.argv[2])) as hooks:
    hooks.add("m", labelling("seen"))
    answer = Client(Path(os.environ["KUBECONFIG"])).send("POST", MAPS, configmap("m")).json
    print(answer.get("message") or answer["metadata"]["labels"])
"""


@walks("docs/reference/webhooks.md")
def webhooks(page):
    Path("main.py").write_text(OPERATOR)
    script(
        Path("my-operator"),
        f'PYTHONPATH={ROOT}/tests/support:{ROOT}/tools exec {sys.executable} - "$@" < main.py',
    )
    hook = {"name": "mconfigmap.example.com", "rules": [rule("configmaps")], "sideEffects": "None"}
    hook |= {"clientConfig": {"service": {"namespace": "shop", "name": "hooks", "path": "/0"}}}
    hook |= {"admissionReviewVersions": ["v1"]}
    Path("install.yaml").write_text(json.dumps(configuration("Mutating", "c", hook)))
    page.run("kubetape serve --load install.yaml -- ")
    assert "{'seen': 'yes'}" in page.shell.output
    page.run("kubetape serve --load install.yaml --fault")
    assert "connection reset by peer" in page.shell.output


@walks("docs/reference/cel.md")
def cel(page):
    text = page.path.read_text()
    Path("pools.yaml").write_text(text.partition("```yaml\n")[2].partition("```")[0])
    page.run("kubetape serve", 1)
    assert re.search("refused with `(.*)`", text)[1] in page.shell.output


@walks("docs/reference/command-line.md")
def command_line(page):
    page.run("source")
    assert page.shell.run("complete -p kubetape") == 0
    assert "SYNOPSIS" in page.shell.output


@walks("docs/reference/performance.md")
def performance(page):
    page.excuse("tools/bench", "perf needs privileges, and test_bench.py runs the benchmark")


@walks("docs/reference/proxy.md")
def proxy(page):
    page.use_cluster()
    assert page.shell.run("kubectl config rename-context real staging") == 0
    page.run("kubetape proxy")


@walks("docs/reference/record.md")
def record(page):
    page.use_cluster()
    os.remove("incident.tape")
    page.run("kubetape record", until=RECORDING)
    os.remove("incident.tape")
    page.run("kubetape tape cut")
    page.excuse(
        "docker build",
        "it needs docker, a registry and a kubelet; test_record_real.py applies the manifests",
    )


@walks("docs/reference/redaction.md")
def redaction(page):
    os.remove("incident.tape")
    annotations = {"vault.example.com/role": "billing"}
    make_tape("incident.tape", [pod("p", metadata={"annotations": annotations})])
    page.run("kubetape tape cut")
    before, after = (kubetape("tape", "export", f"{n}.tape").stdout for n in ("incident", "shared"))
    assert ("billing" in before, "billing" in after, '"Pod"' in after) == (True, False, True)


@walks("docs/reference/replay.md")
def replay(page):
    page.run("kubetape replay")


@walks("docs/reference/compare.md")
def compare(page: Desk) -> None:
    """Eight small pods are spread over four nodes, so that a large one waits until they end."""
    small, large = [pod(f"small-{n}") for n in range(8)], pod("large", "4")
    reason = "0/4 nodes are available: 4 Insufficient cpu."
    events = [*placed(large, "node-0", 20, 80), (20, "MODIFIED", unschedulable(large, reason))]
    for n, each in enumerate(small):
        events += placed(each, f"node-{n % 4}", 1 + n, 1.01 + n)
        events += deleted(running_on(each, f"node-{n % 4}"), 80, 0)
    nodes = [node(f"node-{n}", "4") for n in range(4)]
    make_tape("tuesday.tape", nodes, *in_order(events), (100, "MODIFIED", nodes[0]))
    Path("packed.yaml").write_text(page.yaml())
    page.run("mkdir stock")
    page.run("kubetape compare")
    assert "default/large" in Path("tuesday.html").read_text()


@walks("docs/reference/report.md")
def report(page):
    page.run("kubetape report")
    assert Path("incident.html").exists()


@walks("docs/reference/serve.md")
def serve(page):
    script(Path("run-tests"), "kubectl get configmap settings")
    page.run("kubetape serve", until={"--kubeconfig-out": "serving"})


@walks("docs/reference/users.md")
def users(page):
    page.run("kubectl create", 0, 1)


@walks("docs/guides/envtest.md")
def envtest(page):
    """This `go` only asks the stand-in for its version: the suites are not ours to build."""
    script(Path(".bin/go"), 'exec "$KUBEBUILDER_ASSETS/kube-apiserver" --version')
    assert page.shell.run('export XDG_CACHE_HOME="$PWD/.cache"') == 0
    page.run("KUBEBUILDER_ASSETS")
    page.run("KUBEBUILDER_ASSETS")
    assert page.shell.output.count("Kubernetes v1.") == 3
    page.run("kubetape envtest")


@walks("docs/guides/shards.md")
def shards(page):
    edits = {"-- kube-controller-manager": f"--runs 2 --seed 2 -- {COLLECTOR}"}
    page.run("kubetape explore", edits=edits)
    page.excuse("printf", "it needs docker, a registry and kubelets; test_shards.py runs the Job")


@walks("docs/reference/tapes.md")
def tapes(page):
    os.remove("incident.tape")
    make_tape("incident.tape", [pod("web-0")], (2, "MODIFIED", pod("web-0", on="a")))
    page.run("kubetape tape log")
    noise = random.Random(1)
    events = [
        (n + 1, "ADDED", {**configmap(f"c{n}"), "data": {"a": noise.randbytes(999).hex() * 25}})
        for n in range(40)
    ]
    bad = make_tape(Path("bad.tape"), [node("a")], *events)
    bad.write_bytes(flipped(bad.read_bytes(), find_blocks(bad)[2] + 99))
    page.run("kubetape tape cut")
    Path("dump.json").write_text(json.dumps(node("a", uid="u")))
    Path("audit-1.log").write_text(
        json.dumps(audited(1, "create", configmap("c", uid="v", resourceVersion="2")))
    )
    page.run("cat dump.json")
    assert list(map(brief, exported("audited.tape"))) == [("ADDED", "a"), ("ADDED", "c")]


def case(path):
    marks = [pytest.mark.xdist_group("staging")] if name_of(path) in ON_A_CLUSTER else []
    return pytest.param(path, id=name_of(path), marks=marks)


@pytest.mark.parametrize("path", [case(path) for path in PAGES if shell_blocks(path)])
def test_the_commands_of_a_page_do_what_it_says(path, desk):
    if walk := WALKS.get(name_of(path)):
        walk(desk)
    desk.finish()


def test_no_command_hides_in_another_kind_of_block():
    assert set(WALKS) <= {name_of(path) for path in PAGES if shell_blocks(path)}
    for path in PAGES:
        for language, text in FENCE.findall(path.read_text()):
            if language not in (*SHELLS, "yaml"):
                assert not re.search(r"^(\$|kubetape|kubectl|tools/\S+) ", text, re.M), path


def prose(path):
    return FENCE.sub("", path.read_text())


def anchors(path):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(path):
    found = re.findall(r"\]\(([^)\s]+)\)", prose(path))
    parts = (target.partition("#") for target in found if "://" not in target)
    return [((path.parent / name).resolve() if name else path, anchor) for name, _, anchor in parts]


def test_every_link_leads_somewhere():
    broken = [
        f"{name_of(path)}: {target}#{anchor}"
        for path in PAGES
        for target, anchor in links(path)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(ROOT.glob("docs/**/*.md")) <= {target for target, _ in links(ROOT / "README.md")}


def source_files():
    folders = [path.parent for path in ROOT.glob("*/meson.build")]
    folders += [ROOT / name for name in ("fixtures", "suites", "tests", "tools")]
    return [path for folder in folders for path in folder.rglob("*")]


@pytest.mark.parametrize("name", ["architecture.md", "contributing.md"])
def test_the_internals_name_only_what_exists(name):
    files = source_files()
    paths = [f"/{name_of(path)}{'/' * path.is_dir()}" for path in files]
    paths += [f"/{name_of(path)}/" for path in ROOT.iterdir()]
    code = "".join(path.read_text() for path in files if path.suffix in (".c", ".h"))
    known = set(re.findall(r"\w+", code)) | set(re.findall(r"struct \w+", code))
    quoted = re.findall(r"`([^`]+)`", prose(ROOT / "docs/internals" / name))
    file_name = r"[\w/-]+(/|\.(c|h|py|txt|json|yaml))|tools/[\w-]+"
    named_files = [word for word in quoted if re.fullmatch(file_name, word)]
    identifiers = [word for word in quoted if re.fullmatch(r"struct \w+|\w+_\w+", word)]
    assert named_files
    assert identifiers
    assert [f for f in named_files if not any(path.endswith(f"/{f}") for path in paths)] == []
    assert [word for word in identifiers if word not in known] == []


def table_after(heading, path):
    section = path.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("|")]
    return [[cell.strip(" `") for cell in row] for row in rows[2:]]


def test_the_readme_s_counts_are_those_of_the_manual_s_table():
    rows = table_after("Which releases fail", ROOT / "docs/reference/conformance.md")
    failing = [releases for _, _, releases, *_ in rows if releases != "none"]
    newest = [name for name, _, releases, *_ in rows if releases == "all" or NEWEST in releases]
    advisory = [name for name in newest if "advisory" in name]
    readme = " ".join((ROOT / "README.md").read_text().split())
    assert f"on {len(RELEASES)} releases" in readme
    assert f"from {RELEASES[0]} to {NEWEST}" in readme
    reported = [source for _, source, *_ in rows if not source.startswith("[rule]")]
    assert f"{len(rows)} scenarios ship. {len(reported)} retell" in readme
    assert f"Of the {len(rows)} scenarios, {len(failing)} fail in some release" in readme
    assert f"{len(newest)} still fail in {NEWEST}, though {len(advisory)} of those" in readme
