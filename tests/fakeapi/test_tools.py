"""What people point at a cluster works against the fake, with its default flags."""

import json
import subprocess

import kubernetes
import pytest

from differential.samples import BOX, LABELS, REPLICATED, sample
from harness import NODES, PODS, definition, manifest, names, real
from lib import releases
from lib.client import wait_for
from lib.cluster import running
from lib.releases import NEWEST


def tool(program, *first):
    def run(*words, given=None, code=0):
        text = None if given is None else json.dumps(given)
        command = [program, *first, *words]
        done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=180)
        assert done.returncode == code, done.stdout + done.stderr
        assert code or not done.stderr.replace(DRAIN_WARNING, ""), done.stderr
        return done.stdout + done.stderr

    run.command = [program, *first]
    return run


DRAIN_WARNING = "Warning: deleting Pods that declare no controller: default/p\n"


def kubectl_for(client):
    return tool(real(NEWEST, "kubectl"), f"--kubeconfig={client.kubeconfig}", "--cache-dir=cache")


def component(program, client, folder, *flags):
    command = [real(NEWEST, program), f"--kubeconfig={client.kubeconfig}", *flags]
    return running([*command, "--secure-port=0", "--leader-elect=false"], folder / f"{program}.log")


def test_kubectl_makes_reads_and_changes(fake):
    kubectl = kubectl_for(fake)
    kubectl("create", "deployment", "web", "--image=pause")
    kubectl("label", "deployment", "web", "tier=front")
    kubectl("scale", "deployment", "web", "--replicas=3")
    kubectl("patch", "deployment", "web", "-p", '{"spec": {"minReadySeconds": 7}}')
    heads, row = kubectl("get", "deploy", "-l", "tier=front").splitlines()
    assert heads.split() == ["NAME", "READY", "UP-TO-DATE", "AVAILABLE", "AGE"]
    assert row.split()[:2] == ["web", "0/3"]
    assert "MinReadySeconds:        7" in kubectl("describe", "deployment", "web")
    assert "maxSurge\t<IntOrString>" in kubectl("explain", "deploy.spec.strategy.rollingUpdate")
    kubectl("delete", "deployment", "web")
    assert "web" not in kubectl("get", "all", "-o", "name")


@pytest.mark.parametrize("side", [[], ["--server-side"]], ids=["client", "server"])
def test_kubectl_applies_and_diffs(fake, side):
    kubectl = kubectl_for(fake)

    def both(*boxes):
        deployment = sample("Deployment", spec={"template": {"spec": {"containers": boxes}}})
        return {"apiVersion": "v1", "kind": "List", "items": [deployment, sample("Service")]}

    first, second = both(BOX, BOX | {"name": "side"}), both(BOX | {"image": "app:2"})
    kubectl("apply", *side, "-f-", given=first)
    assert not kubectl("diff", *side, "-f-", given=first)
    assert "+      - image: app:2" in kubectl("diff", *side, "-f-", given=second, code=1)
    kubectl("apply", *side, "-f-", given=second)
    assert kubectl("get", "deploy/x", "-o", "jsonpath={.spec..image}") == "app:2"
    misspelt = sample("Deployment", spec={"replica": 2})
    assert "spec.replica" in kubectl("apply", *side, "-f-", given=misspelt, code=1)


def test_kubectl_knows_custom_resources(fake):
    kubectl = kubectl_for(fake)
    size = {"type": "integer", "description": "How big it is."}
    schema = {"type": "object", "properties": {"size": size}}
    columns = [{"name": "Size", "type": "integer", "jsonPath": ".size"}]
    widgets = definition("widgets", "Widget", schema=schema, additionalPrinterColumns=columns)
    kubectl("apply", "-f-", given=widgets)
    kubectl("wait", "--for=condition=Established", "crd/widgets.example.com")
    kubectl("apply", "-f-", given=manifest("Widget", "w", "example.com/v1", size=4))
    assert kubectl("get", "widgets").split() == ["NAME", "SIZE", "w", "4"]
    assert "How big it is." in kubectl("explain", "widget.size")


def test_kubectl_watches_waits_and_drains(serve):
    fake = serve("--simulate", "kubelet", "--nodes", "1")
    kubectl = kubectl_for(fake)
    [host] = names(fake.get(NODES)["items"])
    fake.call("POST", PODS, sample("Pod", "p"))
    with subprocess.Popen([*kubectl.command, "get", "pods", "-w"], stdout=-1, text=True) as watch:
        try:
            rows = (line.split()[:3] for line in watch.stdout)
            assert [next(rows), next(rows)] == [
                ["NAME", "READY", "STATUS"],
                ["p", "0/1", "Pending"],
            ]
            fake.call("POST", f"{PODS}/p/binding", manifest("Binding", "p", target={"name": host}))
            assert ["p", "1/1", "Running"] in rows
        finally:
            watch.terminate()
    kubectl("wait", "--for=condition=Ready", "pod/p")
    assert "default  " in kubectl("describe", "node", host)
    kubectl("cordon", host)
    assert "Ready,SchedulingDisabled" in kubectl("get", "nodes")
    assert "pod/p evicted" in kubectl("drain", host, "--force")
    assert not fake.get(PODS)["items"]
    assert "does not support pods/log" in fake.send("GET", f"{PODS}/p/log").json["message"]


@pytest.fixture
def alive(serve, tmp_path):
    """The fake with its kubelets, a real scheduler and real controllers."""
    fake = serve("--simulate", "kubelet,volumes", "--nodes", "2")
    with (
        component("kube-controller-manager", fake, tmp_path),
        component("kube-scheduler", fake, tmp_path),
    ):
        yield fake


def test_real_controllers_roll_out_workloads_and_delete_their_namespace(alive):
    kubectl = kubectl_for(alive)
    kubectl("create", "namespace", "shop")
    # The scheduler can overlook a claim that binds just as its pod arrives, so these wait for it.
    late = manifest(
        "StorageClass",
        "late",
        "storage.k8s.io/v1",
        metadata={"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
        provisioner="example.com/disks",
        volumeBindingMode="WaitForFirstConsumer",
    )
    kubectl("create", "-f-", given=late)
    workloads = {"Deployment": {"replicas": 3}, "StatefulSet": {"replicas": 2}, "DaemonSet": {}}
    for kind, spec in workloads.items():
        labels = LABELS | {"kind": kind}
        own = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}
        kubectl("create", "-nshop", "-f-", given=sample(kind, spec=spec | own))
    kubectl("create", "-nshop", "-f-", given=sample("Job", spec={"completions": 2}))
    for kind in workloads:
        kubectl("rollout", "status", "-nshop", f"{kind}/x")
    kubectl("wait", "-nshop", "--for=condition=Complete", "job/x", "--timeout=120s")
    phases = [pod["status"]["phase"] for pod in alive.get("/api/v1/pods")["items"]]
    assert sorted(phases) == ["Running"] * 7 + ["Succeeded"] * 2
    claims = alive.get("/api/v1/persistentvolumeclaims")["items"]
    assert [claim["spec"]["storageClassName"] for claim in claims] == ["late"] * 2

    kubectl("set", "image", "-nshop", "deploy/x", "main=app:2")
    assert "successfully rolled out" in kubectl("rollout", "status", "-nshop", "deploy/x")
    kubectl("delete", "namespace", "shop")
    assert not alive.get("/api/v1/pods")["items"]
    assert not alive.get("/apis/apps/v1/replicasets")["items"]


def test_helm_installs_upgrades_rolls_back_and_uninstalls(alive, tmp_path, monkeypatch):
    for home in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"HELM_{home}_HOME", str(tmp_path / "helm"))
    program = releases.install("helm-4.2", "kubernetes-helm=4.2") / "helm"
    helm = tool(program, f"--kubeconfig={alive.kubeconfig}")
    deployments = "/apis/apps/v1/namespaces/default/deployments"
    helm("create", "shop")
    helm("install", "shop", "./shop")
    helm("upgrade", "shop", "./shop", "--set=replicaCount=3", "--wait")
    assert alive.get(f"{deployments}/shop")["status"]["readyReplicas"] == 3
    helm("rollback", "shop", "1")
    assert alive.get(f"{deployments}/shop")["spec"]["replicas"] == 1
    helm("uninstall", "shop")
    assert not alive.get(deployments)["items"]
    wait_for("its pods to go", lambda: not alive.get(PODS)["items"])


def test_the_python_client_creates_patches_and_watches(fake):
    client = kubernetes.config.new_client_from_config(str(fake.kubeconfig))
    apps = kubernetes.client.AppsV1Api(client)
    made = apps.create_namespaced_deployment(
        "default", manifest("Deployment", "x", "apps/v1", spec=REPLICATED)
    )
    assert made.spec.strategy.type == "RollingUpdate"
    apps.patch_namespaced_deployment("x", "default", {"spec": {"replicas": 2}})
    apps.patch_namespaced_deployment_scale("x", "default", {"spec": {"replicas": 5}})
    events = kubernetes.watch.Watch().stream(
        apps.list_namespaced_deployment, "default", resource_version=made.metadata.resource_version
    )
    assert [next(events)["object"].spec.replicas for _ in range(2)] == [2, 5]
