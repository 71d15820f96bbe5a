"""What every kind shares: routes, writes, lists, watches and patches."""

from differential.transcript import JSON_PATCH, METADATA, STRATEGIC, case, steady
from harness import DEFINITIONS, NODES, binding, container, definition, manifest, node, pod
from lib.client import wait_for


@case
def paths_that_lead_nowhere(ask):
    for path in (
        "/nope",
        "/apis/nope/v1",
        "/apis/apps/v9",
        "/api/v1/nope",
        "/apis/apps/v9/deployments",
        "/healthz",
    ):
        ask("GET", path)
    ask("GET", "/api/v1/pods/p")
    ask("GET", ask.path("nodes"))
    ask("GET", ask.path("pods/p/binding"))
    ask("GET", ask.path("deployments/x", "/apis/apps/v1"))
    ask("PUT", ask.path("pods"), {})
    ask("POST", "/api/v1/pods", pod("p"))
    ask("GET", ask.path("pods"), headers={"Authorization": "Bearer wrong"})
    ask("GET", ask.path("pods"), headers={"Accept": "a/b"}, words=False)


@case
def pod_defaults(ask):
    rich = container(
        "0.5",
        ports=[{"containerPort": 80}],
        image="r.io:5000/app:1",
        env=[{"name": "N", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
        livenessProbe={"httpGet": {"port": "web"}},
    )
    limited = {
        "name": "c",
        "image": "app:latest",
        "resources": {"limits": {"cpu": 2, "memory": "1024Mi"}},
    }
    volumes = [
        {"name": "v", "secret": {"secretName": "s"}},
        {"name": "w", "hostPath": {"path": "/"}},
    ]
    pods = ask.path("pods")
    ask("POST", pods, pod("rich", containers=[rich], volumes=volumes, hostNetwork=True))
    ask("POST", pods, pod("guaranteed", containers=[limited], tolerations=[{"operator": "Exists"}]))
    ask(
        "POST", pods, pod("effortless", containers=[{"name": "c", "image": "a@sha256:" + "0" * 64}])
    )
    ask("POST", pods, pod("gated", schedulingGates=[{"name": "g"}], unheardOf=1))
    ask(
        "POST",
        pods,
        pod("critical", priorityClassName="system-node-critical", serviceAccountName="s"),
    )
    ask("POST", pods, pod("classless", priorityClassName="absent"))
    ask("POST", pods, pod("presuming", priority=5))
    ask("GET", pods)


@case
def refused_creations(ask):
    pods = ask.path("pods")
    ask("POST", pods, pod("p"))
    for body in (
        pod("p"),
        pod("P_"),
        pod(""),
        pod("x", containers=[]),
        pod("x", containers=[{"name": "c"}]),
        pod("x", metadata={"namespace": "other"}),
        pod("x", metadata={"resourceVersion": "5"}),
        pod("x", metadata={"labels": {"a b": "c"}}),
    ):
        ask("POST", pods, body)
    for body in (
        b"{",
        b"",
        b"[]",
        {"metadata": {"name": 3}},
        manifest("Node", "x"),
        pod("x", cpu="lots"),
    ):
        ask("POST", pods, body, words=False)
    ask("POST", pods, b"x", {"Content-Type": "a/b"})
    ask("POST", "/api/v1/namespaces/absent/configmaps", manifest("ConfigMap", "c"))
    ask("POST", pods, b" " * (4 << 20))


@case
def updates_and_conflicts(ask):
    path = ask.path("configmaps")
    with ask.watching(path, 3):
        first = ask("POST", path, manifest("ConfigMap", "c", data={"b": "<é>", "a": "1"}))
        same = ask("PUT", f"{path}/c", first)
        ask.lines.append(
            same["metadata"]["resourceVersion"] == first["metadata"]["resourceVersion"]
        )
        ask("PUT", f"{path}/c", {**first, "data": {"a": "2"}})
        ask("PUT", f"{path}/c", {**first, "data": {"a": "3"}})
        ask("PUT", f"{path}/c", manifest("ConfigMap", "c", data={"a": "4"}))
    ask("PUT", f"{path}/c", manifest("ConfigMap", "c", metadata={"uid": "other"}))
    ask("PUT", f"{path}/c", manifest("ConfigMap", "d"))
    ask("PUT", f"{path}/d", manifest("ConfigMap", "d"))
    ask("PATCH", f"{path}/c?dryRun=All", {"data": {"a": "5"}})
    ask("GET", f"{path}/c")


@case
def status_is_apart(ask):
    pods = ask.path("pods")
    created = ask("POST", pods, pod("p", phase="Running"))
    ask("PATCH", f"{pods}/p", {"status": {"phase": "Failed"}})
    ask(
        "PUT",
        f"{pods}/p/status",
        {
            **created,
            "spec": {**created["spec"], "nodeName": "a"},
            "status": {**created["status"], "phase": "Running"},
        },
    )
    for kind in ("Ready", "Other", "Ready"):
        ask(
            "PATCH",
            f"{pods}/p/status",
            {"status": {"conditions": [{"type": kind, "status": "True"}]}},
            STRATEGIC,
        )
    ask("PATCH", f"{pods}/p", {"spec": {"nodeName": "a"}})
    ask(
        "PATCH",
        f"{pods}/p",
        {"spec": {"containers": [{"name": "main", "image": "new"}]}},
        STRATEGIC,
    )


@case
def bindings(ask):
    pods = ask.path("pods")
    ask("POST", pods, pod("p"))
    ask("POST", pods, pod("q"))
    ask("POST", pods, pod("gated", schedulingGates=[{"name": "g"}]))
    for body in (
        binding("p", "a", uid="other"),
        binding("p", "a", resourceVersion="1"),
        binding("q", "a"),
        binding("p", ""),
        binding("p", "a", annotations={"k": "v"}),
        binding("p", "b"),
    ):
        ask("POST", f"{pods}/p/binding", body)
    ask("POST", f"{pods}/absent/binding", binding("absent", "a"))
    ask("POST", f"{pods}/gated/binding", binding("gated", "a"))
    ask("POST", ask.path("bindings"), binding("q", "b"))
    ask("GET", pods)


@case
def pod_deletion(ask):
    pods = ask.path("pods")
    with ask.watching(pods, 11):
        ask("POST", pods, pod("unbound"))
        ask("DELETE", f"{pods}/unbound")
        ask("POST", pods, pod("p", on="a"))
        for options in (
            {"preconditions": {"uid": "x"}},
            {"preconditions": {"resourceVersion": "1"}},
            {"propagationPolicy": "x"},
            None,
            None,
            {"gracePeriodSeconds": 60},
        ):
            ask("DELETE", f"{pods}/p", options)
        ask("DELETE", f"{pods}/p?gracePeriodSeconds=5")
        ask("PATCH", f"{pods}/p", {"metadata": {"finalizers": ["example.com/late"]}})
        ask("DELETE", f"{pods}/p?gracePeriodSeconds=0")
        ask("DELETE", f"{pods}/p")
        ask("POST", pods, pod("held", metadata={"finalizers": ["example.com/hold"]}))
        ask("DELETE", f"{pods}/held")
        ask("POST", f"{pods}/held/binding", binding("held", "a"))
        ask("PATCH", f"{pods}/held", {"metadata": {"finalizers": None}})


@case
def propagation(ask):
    path = ask.path("configmaps")
    with ask.watching(path, 7):
        ask("POST", path, manifest("ConfigMap", "c"))
        for options in (
            {"propagationPolicy": "Foreground"},
            None,
            {"propagationPolicy": "Orphan"},
            {"propagationPolicy": "Background"},
        ):
            ask("DELETE", f"{path}/c", options)
        ask("POST", path, manifest("ConfigMap", "d"))
        ask("DELETE", f"{path}/d", {"orphanDependents": True})
        ask("PATCH", f"{path}/d", {"metadata": {"finalizers": []}})
    for name in "ef":
        ask("POST", path, manifest("ConfigMap", name, metadata={"labels": {"n": name}}))
    ask("DELETE", f"{path}?labelSelector=n%3De")
    ask("GET", path)


@case
def selectors(ask):
    pods = ask.path("pods")
    for name, labels in (("a", {"x": "1", "y": "k"}), ("b", {"x": "2"}), ("c", {})):
        ask("POST", pods, pod(name, on=name if labels else None, metadata={"labels": labels}))
    for labels in (
        "x%3D1",
        "x!%3D1",
        "x",
        "!x",
        "x+in+(1,2),y+notin+(k)",
        "x>1",
        "x%3D%3D2",
        "x%3D",
        "x+y",
    ):
        ask("GET", f"{pods}?labelSelector={labels}")
    for labels in ("x+in+1", "x>y", "!", "a%3Db,", "-a"):
        ask("GET", f"{pods}?labelSelector={labels}", words=False)
    for fields in (
        "spec.nodeName%3D",
        "spec.nodeName!%3Da,status.phase%3DPending",
        "metadata.name%3Db",
        "spec.hostNetwork%3Dfalse",
        "a%3Db",
        "a",
    ):
        ask("GET", f"{pods}?fieldSelector={fields}")
    ask("GET", ask.path("configmaps?fieldSelector=a%3Db"))


@case
def moving_through_a_selector(ask):
    path = ask.path("configmaps")
    with ask.watching(f"{path}?labelSelector=in", 5):
        ask("POST", path, manifest("ConfigMap", "c"))
        for labels in ({"in": "1"}, {"in": "2"}, {"in": None, "out": "1"}, {"in": "3"}):
            ask("PATCH", f"{path}/c", {"metadata": {"labels": labels}})
        ask("DELETE", f"{path}/c")


@case
def pages_are_consistent(ask):
    path = ask.path("configmaps")
    for name in "abcde":
        ask("POST", path, manifest("ConfigMap", name))
    page = ask("GET", f"{path}?limit=2")
    version = page["metadata"]["resourceVersion"]
    ask("DELETE", f"{path}/c")
    ask("PATCH", f"{path}/d", {"data": {"late": "1"}})
    ask("POST", path, manifest("ConfigMap", "f"))
    while token := page["metadata"].get("continue"):
        page = ask("GET", f"{path}?limit=2&continue={token.replace('+', '%2B')}")
    ask("GET", f"{path}?resourceVersion={version}&resourceVersionMatch=Exact")
    for query in (
        "continue=x",
        "limit=x",
        "resourceVersion=x",
        "resourceVersion=99999999",
        "resourceVersionMatch=Exact",
        "sendInitialEvents=true",
        "watch=1&sendInitialEvents=true",
    ):
        ask("GET", f"{path}?{query}", words=False)


@case
def metadata_only(ask):
    path = ask.path("configmaps")
    ask("POST", path, manifest("ConfigMap", "c", data={"a": "1"}))
    ask("GET", f"{path}/c", headers={"Accept": METADATA.format("")})
    ask("GET", path, headers={"Accept": METADATA.format("List")})
    with ask.watching(path, 1, {"Accept": METADATA.format("")}):
        ask("PATCH", f"{path}/c", {"data": {"a": "2"}})
    with ask.client.watch(f"{path}?timeoutSeconds=1") as watch:
        ask.lines.append(steady(list(watch)))


@case
def strategic_patches(ask):
    path = ask.path("deployments", "/apis/apps/v1")
    containers = [container("1", name, env=[{"name": "A", "value": "1"}]) for name in "abc"]
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": containers}}
    ask(
        "POST",
        path,
        manifest(
            "Deployment",
            "d",
            "apps/v1",
            spec={"selector": {"matchLabels": {"a": "b"}}, "template": template},
        ),
    )
    for spec in (
        {"containers": [{"name": "new", "image": "i:1"}, {"name": "b", "env": [{"name": "B"}]}]},
        {"containers": [{"name": "a", "$patch": "delete"}]},
        {"$setElementOrder/containers": [{"name": "c"}, {"name": "new"}, {"name": "b"}]},
        {
            "containers": [
                {"name": "b", "resources": {"$patch": "replace"}, "args": ["x"], "env": None}
            ]
        },
        {"containers": [{"$patch": "replace"}, {"name": "only", "image": "i:1"}]},
    ):
        ask("PATCH", f"{path}/d", {"spec": {"template": {"spec": spec}}}, STRATEGIC)
    for patch in (
        {"spec": {"strategy": {"$retainKeys": ["type"], "type": "Recreate"}}},
        {"metadata": {"finalizers": ["a/a", "a/b"]}},
        {"metadata": {"finalizers": ["a/c", "a/a"]}},
        {"metadata": {"$deleteFromPrimitiveList/finalizers": ["a/a"]}},
        {"spec": {"template": {"spec": {"containers": [{"image": "x"}]}}}},
        {"spec": {"replicas": "many"}},
        {"metadata": {"uid": "other"}},
        {"metadata": {"resourceVersion": "1"}},
        {"metadata": {"name": "e"}},
    ):
        ask("PATCH", f"{path}/d", patch, STRATEGIC, words=False)


@case
def json_patches(ask):
    path = ask.path("configmaps")
    ask("POST", path, manifest("ConfigMap", "c", data={"a": "1"}, metadata={"finalizers": ["a/a"]}))
    for operations in (
        [
            {"op": "add", "path": "/metadata/finalizers/0", "value": "a/b"},
            {"op": "add", "path": "/metadata/finalizers/-", "value": "a/c"},
        ],
        [
            {"op": "test", "path": "/data/a", "value": "1"},
            {"op": "move", "from": "/data/a", "path": "/data/b"},
        ],
        [
            {"op": "add", "path": "/metadata/labels", "value": {}},
            {"op": "copy", "from": "/data/b", "path": "/metadata/labels/x~1y"},
        ],
        [
            {"op": "replace", "path": "/metadata/finalizers/1", "value": "a/d"},
            {"op": "remove", "path": "/data"},
        ],
        [{"op": "test", "path": "/metadata/name", "value": "other"}],
        [{"op": "remove", "path": "/data/absent"}],
        {},
    ):
        ask("PATCH", f"{path}/c", operations, JSON_PATCH, words=False)
    ask("PATCH", f"{path}/c", b"{")
    ask("PATCH", f"{path}/c", {}, {"Content-Type": "application/json"}, words=False)


@case
def leases_and_events(ask):
    leases = ask.path("leases", "/apis/coordination.k8s.io/v1")
    lease = manifest(
        "Lease",
        "l",
        "coordination.k8s.io/v1",
        spec={"renewTime": "2001-01-01T02:00:00.123456+01:00"},
    )
    ask("PUT", f"{leases}/l", lease)
    ask("PUT", f"{leases}/l", lease)
    grouped = ask.path("events", "/apis/events.k8s.io/v1")
    ask(
        "POST",
        grouped,
        manifest(
            "Event",
            "e",
            "events.k8s.io/v1",
            eventTime="2001-01-01T00:00:00.000000Z",
            reportingController="a/b",
            reportingInstance="i",
            action="A",
            reason="R",
            type="Normal",
            note="n",
            regarding={"namespace": ask.namespace, "name": "p"},
        ),
    )
    ask(
        "POST",
        ask.path("events"),
        manifest(
            "Event",
            "f",
            involvedObject={"namespace": ask.namespace, "name": "q"},
            message="m",
            count=2,
            source={"component": "c"},
        ),
    )
    ask("GET", ask.path("events?fieldSelector=involvedObject.name%3Dp"))
    ask("GET", f"{grouped}?fieldSelector=regarding.name%3Dq")


@case
def other_kinds(ask):
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [container("1")]}}
    workload = {"selector": {"matchLabels": {"a": "b"}}, "template": template}
    batch = {"template": {"spec": {**template["spec"], "restartPolicy": "Never"}}}
    scaler = {
        "scaleTargetRef": {"kind": "Deployment", "name": "x", "apiVersion": "apps/v1"},
        "minReplicas": 1,
        "maxReplicas": 2,
    }
    for group, plural, kind, members in (
        ("apps/v1", "replicasets", "ReplicaSet", {"spec": workload}),
        ("apps/v1", "statefulsets", "StatefulSet", {"spec": workload}),
        ("batch/v1", "jobs", "Job", {"spec": batch}),
        (
            "batch/v1",
            "cronjobs",
            "CronJob",
            {"spec": {"schedule": "@daily", "jobTemplate": {"spec": batch}}},
        ),
        (
            "policy/v1",
            "poddisruptionbudgets",
            "PodDisruptionBudget",
            {"spec": {"minAvailable": "50%"}},
        ),
        ("rbac.authorization.k8s.io/v1", "roles", "Role", {}),
        (
            "autoscaling/v1",
            "horizontalpodautoscalers",
            "HorizontalPodAutoscaler",
            {"spec": {**scaler, "targetCPUUtilizationPercentage": 50}},
        ),
        ("v1", "secrets", "Secret", {"stringData": {"a": "é"}, "data": {"b": "YQ=="}}),
        ("v1", "serviceaccounts", "ServiceAccount", {}),
        ("v1", "services", "Service", {"spec": {"ports": [{"port": 80}]}}),
        ("v1", "endpoints", "Endpoints", {}),
    ):
        path = ask.path(plural, "/api/v1" if group == "v1" else f"/apis/{group}")
        ask("POST", path, manifest(kind, "x", group, **members))
        if group == "autoscaling/v1":
            ask.lines.append(ask.client.get(path.replace("/v1/", "/v2/") + "/x")["spec"])
        ask("DELETE", f"{path}/x")
    ask("POST", NODES, {**node(ask.namespace), "status": {"capacity": {"cpu": 1.5}}})
    ask("DELETE", f"{NODES}/{ask.namespace}")


@case
def namespaces(ask):
    path = f"/api/v1/namespaces/{ask.namespace}"
    ask("PATCH", path, {"spec": {"finalizers": None}})
    ask("DELETE", "/api/v1/namespaces/default")
    ask("DELETE", path)
    dying = ask("DELETE", path)
    wait_for(
        "admission to hear of it",
        lambda: (
            ask.client.send(
                "POST", ask.path("pods?dryRun=All"), {**pod("p"), "metadata": {"name": "p"}}
            ).code
            == 403
        ),
    )
    ask("POST", ask.path("pods"), pod("p"))
    ask("PUT", f"{path}/finalize", {**dying, "spec": {}})
    ask("GET", path)


@case
def custom_resources(ask):
    path = ask.path("widgets", "/apis/example.com/v1")
    ask("POST", DEFINITIONS, definition("widgets", "Widget", subresources={"status": {}}))
    wait_for("the definition", lambda: ask.client.send("GET", path).code == 200)
    ask("GET", f"{DEFINITIONS}/widgets.example.com")
    widget = manifest(
        "Widget", "w", "example.com/v1", spec={"z": None, "a": [1.5, {}]}, status={"s": 1}
    )
    created = ask("POST", path, widget)
    ask("POST", path, {"metadata": {"name": "x"}}, words=False)
    ask("PUT", f"{path}/w", widget)
    ask("PUT", f"{path}/w/status", {**created, "spec": {}, "status": {"s": 2}})
    ask("PATCH", f"{path}/w", {"spec": {"a": 1}, "status": None})
    ask("PATCH", f"{path}/w", {}, STRATEGIC, words=False)
    for other in (
        f"{path}/absent",
        f"{path}/w/scale",
        f"{path}?fieldSelector=a%3Db",
        "/apis/example.com/v1/widgets/w",
    ):
        ask("GET", other)
    ask("DELETE", f"{path}/w")
    ask("DELETE", f"{DEFINITIONS}/widgets.example.com")
    wait_for("the definition to go", lambda: ask.client.send("GET", path).code == 404)
