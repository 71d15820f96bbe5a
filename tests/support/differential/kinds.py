"""What is special about each kind: its defaults, what admission adds, and what may change."""

from differential.samples import BOX, LABELS, SAMPLES, TEMPLATE, box_with, pod_with, sample
from differential.transcript import STRATEGIC, case, cases, merged


@cases("life_of", {kind.lower(): thing for kind, thing in SAMPLES.items()})
def life(ask, thing):
    ask.create(thing, "?dryRun=All")
    created = ask("PUT", ask.address(thing), ask.create(thing))
    same = ask("PUT", ask.address(thing), created)
    ask.lines.append(same["metadata"]["resourceVersion"] == created["metadata"]["resourceVersion"])
    ask.patch(thing, {"metadata": {"labels": {"l": "1"}, "annotations": {"n": "1"}}})
    ask("DELETE", ask.address(thing))


@cases(
    "status_of",
    {
        "deployment": (
            "Deployment",
            {"replicas": 2, "conditions": [{"type": "Available", "status": "True"}]},
        ),
        "pod": ("Pod", {"phase": "Running", "podIP": "10.1.1.1"}),
        "node": ("Node", {"conditions": [{"type": "Ready", "status": "True"}]}),
        "job": ("Job", {"active": 1, "startTime": "2020-01-01T00:00:00Z"}),
        "claim": ("PersistentVolumeClaim", {"phase": "Bound"}),
        "volume": ("PersistentVolume", {"phase": "Available"}),
        "budget": ("PodDisruptionBudget", {"currentHealthy": 1}),
    },
)
def status(ask, row):
    thing = sample(row[0])
    ask.create(thing)
    ask.patch(thing, {"status": row[1]})
    ask.patch(
        thing,
        {"metadata": {"labels": {"l": "1"}, "annotations": {"n": "1"}}, "status": row[1]},
        "/status?fieldManager=c",
    )


QUANTITIES = {"cpu": "0.0001", "memory": "1.5Gi", "ephemeral-storage": "1e3"}
PROBE = {"grpc": {"port": 1}}
BY_RELEASE = {"topologyKey": "zone", "labelSelector": {}, "matchLabelKeys": ["release", "absent"]}
KEYED = pod_with(
    affinity={
        "podAffinity": {
            "preferredDuringSchedulingIgnoredDuringExecution": [
                {"weight": 1, "podAffinityTerm": BY_RELEASE}
            ]
        },
        "podAntiAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": [
                {**BY_RELEASE, "mismatchLabelKeys": ["tenant"]}
            ]
        },
    },
    topologySpreadConstraints=[{**BY_RELEASE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}],
)


@cases(
    "defaults_of",
    {
        "label-keys": {
            **KEYED,
            "metadata": {**KEYED["metadata"], "labels": {"release": "1", "tenant": "red"}},
        },
        "quantities": box_with(resources={"limits": QUANTITIES}),
        "volumes": pod_with(
            serviceAccountName="s",
            volumes=[
                {"name": "a"},
                {"name": "b", "rbd": {"monitors": ["m"], "image": "i"}},
                {"name": "c", "projected": {"sources": [{"serviceAccountToken": {"path": "t"}}]}},
                {
                    "name": "d",
                    "downwardAPI": {
                        "items": [{"path": "p", "fieldRef": {"fieldPath": "metadata.name"}}]
                    },
                },
            ],
        ),
        "sidecar": pod_with(
            initContainers=[BOX | {"name": "i", "restartPolicy": "Always", "startupProbe": PROBE}]
        ),
        "old_account": sample("Deployment", spec={"template": {"spec": {"serviceAccount": "s"}}}),
        "recreate": sample("Deployment", spec={"strategy": {"type": "Recreate"}, "replicas": 0}),
        "rolling_set": sample("StatefulSet", spec={"updateStrategy": {"type": "RollingUpdate"}}),
        "labelled_job": sample(
            "Job", spec={"parallelism": 2, "template": {"metadata": {"labels": LABELS}}}
        ),
        "manual_job": sample(
            "Job",
            spec={
                "manualSelector": True,
                "selector": {"matchLabels": LABELS},
                "template": {"metadata": TEMPLATE["metadata"]},
            },
        ),
        "headless": sample("Service", spec={"clusterIP": "None", "ports": None}),
        "external_name": sample(
            "Service", spec={"type": "ExternalName", "externalName": "example.com"}
        ),
        "node_port": sample("Service", spec={"type": "NodePort", "sessionAffinity": "ClientIP"}),
        "balancer": sample(
            "Service", spec={"type": "LoadBalancer", "externalTrafficPolicy": "Local"}
        ),
        "node_ranges": sample("Node", spec={"podCIDR": "10.1.0.0/24"}),
        "cloned_claim": sample(
            "PersistentVolumeClaim",
            spec={"dataSource": {"kind": "PersistentVolumeClaim", "name": "o"}},
        ),
    },
)
def defaults(ask, thing):
    ask.create(thing)


@case
def generated_names(ask):
    for stem in ("short-", "x" * 70):
        thing = {"metadata": {"generateName": stem}}
        name = ask.client.call("POST", ask.path("configmaps"), thing)["metadata"]["name"]
        ask.lines.append((name[:-5], len(name)))


@case
def generations(ask):
    for kind in ("Deployment", "DaemonSet", "StatefulSet"):
        thing = sample(kind)
        ask.create(thing)
        ask.patch(thing, {"spec": {"minReadySeconds": 1}})
        ask.patch(
            thing,
            {"spec": {"template": {"spec": {"containers": [BOX | {"image": "app:2"}]}}}},
            headers=STRATEGIC,
        )
        ask.patch(thing, {"metadata": {"generation": 9}})


@case
def service_changes_type(ask):
    thing = sample("Service")
    ask.create(thing)
    for kind in ("LoadBalancer", "NodePort", "ClusterIP"):
        ask.patch(thing, {"spec": {"type": kind}})
    ask("PUT", ask.address(thing), thing)
    ask.patch(thing, {"spec": {"type": "ExternalName", "externalName": "example.com"}})


@case
def addresses_and_ports_are_not_shared(ask):
    first = ask.create(sample("Service", spec={"type": "NodePort"}))["spec"]
    ask.create(sample("Service", "y", spec={"clusterIP": first["clusterIP"]}))
    ask.create(sample("Service", "y", spec={"type": "NodePort", "ports": first["ports"]}))


@case
def limit_ranges(ask):
    limit = {
        "type": "Container",
        "max": {"cpu": "2"},
        "defaultRequest": {"cpu": "1", "memory": "1Mi"},
    }
    ask.create(sample("LimitRange", spec={"limits": [limit]}))
    ask.when(sample("Pod"), lambda answer: "annotations" in answer.json["metadata"])
    ask.create(
        pod_with(initContainers=[BOX | {"name": "i", "resources": {"requests": {"cpu": "5m"}}}])
    )
    ask.create(merged(box_with(resources={"limits": {"cpu": "3"}}), {"metadata": {"name": "y"}}))


@case
def runtime_classes(ask):
    scheduling = {"nodeSelector": LABELS, "tolerations": [{"key": "k", "operator": "Exists"}]}
    made = ask.create(
        sample("RuntimeClass", overhead={"podFixed": {"cpu": "10m"}}, scheduling=scheduling)
    )
    ask.create(pod_with(runtimeClassName="absent"))
    ask.create(pod_with(runtimeClassName=made["metadata"]["name"]))


@case
def priority_classes(ask):
    made = ask.create(sample("PriorityClass", preemptionPolicy="Never"))
    thing = pod_with(priorityClassName=made["metadata"]["name"])
    ask.when(thing, lambda answer: answer.code == 201)
    ask.create(thing)


@cases(
    "default",
    {
        "storage_class": ("StorageClass", "PersistentVolumeClaim", "storageClassName"),
        "ingress_class": ("IngressClass", "Ingress", "ingressClassName"),
    },
)
def default_class(ask, row):
    kind, user, field = row
    chosen = sample(
        kind, metadata={"annotations": {f"{kind.lower()}.kubernetes.io/is-default-class": "true"}}
    )
    ask.create(chosen)
    ask.when(sample(user), lambda answer: field in answer.json["spec"])
    ask.create(sample(user))
    ask("DELETE", ask.address(chosen))
    ask.when(sample(user, "y"), lambda answer: field not in answer.json["spec"])


@case
def unknown_and_repeated_fields(ask):
    path = ask.path("configmaps")
    body = b'{"metadata":{"name":"x","nope":1},"data":{"a":"1","a":"2"},"extra":{}}'
    for level in ("Strict", "Ignore", "Warn", "Loud"):
        ask("POST", f"{path}?dryRun=All&fieldValidation={level}", body, words=False)
    ask("POST", path, body)
    for level in ("Strict", "Warn"):
        ask("PATCH", f"{path}/x?fieldValidation={level}", {"extra": 1}, words=False)


@case
def a_volume_whose_only_source_is_unknown(ask):
    ask.create(pod_with(volumes=[{"name": "v", "emptyDirectory": {}}]))


@case
def write_options(ask):
    thing = sample("ConfigMap")
    ask.create(thing, "?dryRun=Some")
    ask.create(thing, "?fieldManager=" + "m" * 129)
    ask.create(thing)
    ask.patch(thing, {}, "?force=true")
    ask.patch(thing, {"data": {"a": "2"}}, "?dryRun=All")
    ask("DELETE", ask.address(thing) + "?dryRun=All")
    ask("GET", ask.address(thing))


@case
def yaml_bodies(ask):
    body = (
        b"kind: ConfigMap\napiVersion: v1\nmetadata: {name: x}\ndata:\n  a: |\n    b\n  c: 'no'\n"
    )
    ask("POST", ask.path("configmaps"), body, {"Content-Type": "application/yaml"})


@case
def versions_that_a_list_must_match(ask):
    path = ask.path("configmaps")
    then = ask.create(sample("ConfigMap"))["metadata"]["resourceVersion"]
    ask.create(sample("ConfigMap", "y", metadata={"labels": LABELS}))
    for match in ("Exact", "NotOlderThan", "Nearly"):
        ask("GET", f"{path}?resourceVersion={then}&resourceVersionMatch={match}")
    ask("GET", f"{path}?resourceVersionMatch=Exact")
    ask("DELETE", f"{path}?labelSelector=app")
    ask("GET", path)
