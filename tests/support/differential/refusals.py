"""Validation: the same objects are refused, for the same fields."""

from differential.samples import BOX, LABELS, SAMPLES, box_with, pod_with, sample
from differential.transcript import JSON_PATCH, case, cases
from harness import definition, manifest

OWNER = {"apiVersion": "v1", "kind": "Pod", "name": "o", "uid": "u", "controller": True}
RUN = {"exec": {"command": ["true"]}}
FROM_NAME = {"fieldRef": {"fieldPath": "metadata.name"}}


def described(**metadata):
    return sample("ConfigMap", metadata=metadata)


def requiring(*expressions):
    terms = {"nodeSelectorTerms": [{"matchExpressions": list(expressions)}] if expressions else []}
    return pod_with(
        affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    )


def templated(kind, **spec):
    return sample(kind, spec={"template": {"spec": spec}})


def service(*ports, **spec):
    return sample("Service", spec={"ports": list(ports), **spec})


@cases(
    "refused",
    {
        "names": [
            described(name="a" * 254),
            described(name="", generateName="A"),
            sample("Service", "1x"),
            sample("Service", "a.b"),
            sample("CronJob", "c" * 53),
            sample("Namespace", "a.b"),
            sample("Role", "a%b"),
        ],
        "labels": [described(labels={"a/b/c": "1"}), described(labels={"a": "-", "b": "x" * 64})],
        "annotations": [
            described(annotations={"a b": ""}),
            described(annotations={"a": "x" * 262144}),
        ],
        "finalizers": [
            described(finalizers=["plain"]),
            described(finalizers=["a b/c"]),
            described(finalizers=["orphan", "foregroundDeletion"]),
        ],
        "owners": [
            described(ownerReferences=[{"kind": "Pod"}]),
            described(ownerReferences=[OWNER, OWNER | {"uid": "v"}]),
        ],
        "containers": [
            pod_with(containers=[{}]),
            box_with(name="A"),
            pod_with(containers=[BOX, BOX]),
            pod_with(initContainers=[BOX]),
            pod_with(ephemeralContainers=[BOX | {"name": "e"}]),
        ],
        "policies": [
            box_with(imagePullPolicy="Often", terminationMessagePolicy="Mail"),
            pod_with(restartPolicy="Maybe"),
            pod_with(dnsPolicy="Guess"),
            pod_with(dnsPolicy="None"),
        ],
        "ports": [
            box_with(ports=[{}]),
            box_with(ports=[{"containerPort": 70000, "name": "1", "protocol": "IP"}]),
            box_with(ports=[{"containerPort": 1, "name": "a"}, {"containerPort": 2, "name": "a"}]),
        ],
        "host_ports": [
            box_with(
                ports=[{"containerPort": 1, "hostPort": 9}, {"containerPort": 2, "hostPort": 9}]
            ),
            pod_with(
                hostNetwork=True,
                containers=[BOX | {"ports": [{"containerPort": 1, "hostPort": 2}]}],
            ),
        ],
        "variables": [
            box_with(env=[{}]),
            box_with(env=[{"name": "a=b"}]),
            box_with(env=[{"name": "a", "value": "1", "valueFrom": FROM_NAME}]),
            box_with(env=[{"name": "a", "valueFrom": {}}]),
            box_with(env=[{"name": "a", "valueFrom": {"secretKeyRef": {}}}]),
        ],
        "resources": [
            box_with(resources={"requests": {"cpu": "-1"}}),
            box_with(resources={"requests": {"cpu": "2"}, "limits": {"cpu": "1"}}),
            box_with(resources={"limits": {"gpu": "1"}}),
        ],
        "extended_resources": [
            box_with(resources={"requests": {"a.io/b": "1"}}),
            box_with(resources={"limits": {"a.io/b": "0.5"}}),
            box_with(resources={"requests": {"a.io/b": "1"}, "limits": {"a.io/b": "2"}}),
        ],
        "probes": [
            box_with(livenessProbe={}),
            box_with(livenessProbe=RUN | {"successThreshold": 2, "periodSeconds": -1}),
            box_with(readinessProbe=RUN | {"tcpSocket": {"port": 1}}),
            box_with(startupProbe={"httpGet": {"scheme": "FTP"}}),
            box_with(lifecycle={"preStop": {"exec": {}}}),
            pod_with(initContainers=[BOX | {"name": "i", "livenessProbe": RUN}]),
        ],
        "volumes": [
            pod_with(volumes=[{}]),
            pod_with(volumes=[{"name": "v"}, {"name": "v"}]),
            pod_with(volumes=[{"name": "v", "emptyDir": {}, "secret": {"secretName": "s"}}]),
            pod_with(
                volumes=[
                    {"name": "a", "secret": {}},
                    {"name": "b", "configMap": {}},
                    {"name": "c", "hostPath": {}},
                    {"name": "d", "persistentVolumeClaim": {}},
                ]
            ),
            pod_with(
                volumes=[
                    {
                        "name": "v",
                        "secret": {
                            "secretName": "s",
                            "defaultMode": 644,
                            "items": [{"key": "k", "path": "/p"}],
                        },
                    }
                ]
            ),
        ],
        "mounts": [
            box_with(volumeMounts=[{"name": "v", "mountPath": "/v"}]),
            box_with(volumeMounts=[{}]),
            pod_with(
                volumes=[{"name": "v"}],
                containers=[
                    BOX | {"volumeMounts": [{"name": "v", "mountPath": "/v", "subPath": "/s"}] * 2}
                ],
            ),
        ],
        "tolerations": [
            pod_with(tolerations=[{"value": "v"}]),
            pod_with(
                tolerations=[
                    {"key": "k", "operator": "Exists", "value": "v", "tolerationSeconds": 1}
                ]
            ),
            pod_with(tolerations=[{"key": "k", "operator": "Like", "effect": "Some"}]),
        ],
        "affinity": [
            requiring(),
            requiring(
                {"key": "k", "operator": "In"},
                {"key": "k", "operator": "Exists", "values": ["v"]},
                {"key": "k", "operator": "Gt"},
                {"key": "", "operator": "Near"},
            ),
            pod_with(
                affinity={
                    "podAffinity": {
                        "preferredDuringSchedulingIgnoredDuringExecution": [
                            {"weight": 101, "podAffinityTerm": {}}
                        ]
                    }
                }
            ),
        ],
        "placement": [
            pod_with(nodeSelector={"a b": "c"}, nodeName="N_"),
            pod_with(topologySpreadConstraints=[{}]),
            pod_with(nodeName="n", schedulingGates=[{"name": "g"}]),
        ],
        "pod_settings": [
            pod_with(
                activeDeadlineSeconds=0, hostname="a.b", subdomain="A", serviceAccountName="S"
            ),
            pod_with(securityContext={"runAsUser": -1, "seccompProfile": {}}),
            pod_with(hostAliases=[{"ip": "x"}], readinessGates=[{"conditionType": "a b"}]),
        ],
        "selectors": [
            sample(kind, spec={"selector": selector})
            for kind in ("Deployment", "ReplicaSet", "StatefulSet")
            for selector in (None, {"matchLabels": None}, {"matchLabels": {"app": "other"}})
        ],
        "daemon_sets": [
            sample("DaemonSet", spec={"selector": {"matchLabels": {"app": "other"}}}),
            templated("DaemonSet", restartPolicy="Never"),
        ],
        "templates": [
            templated("Deployment", restartPolicy="Never", activeDeadlineSeconds=1),
            templated("ReplicaSet", containers=[{"name": "c"}]),
            sample("Deployment", spec={"template": {"metadata": {"labels": {"a b": ""}}}}),
            sample("ReplicationController", spec={"selector": {"a": "b"}}),
        ],
        "deployments": [
            sample("Deployment", spec={"replicas": -1, "minReadySeconds": 600}),
            sample("Deployment", spec={"strategy": {"type": "Recreate", "rollingUpdate": {}}}),
            sample("Deployment", spec={"strategy": {"type": "Slowly"}}),
            sample(
                "Deployment",
                spec={"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "0%"}}},
            ),
            sample(
                "Deployment",
                spec={"strategy": {"rollingUpdate": {"maxSurge": "x", "maxUnavailable": "101%"}}},
            ),
        ],
        "stateful_sets": [
            sample(
                "StatefulSet",
                spec={
                    "podManagementPolicy": "Any",
                    "serviceName": "A",
                    "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Burn"},
                },
            )
        ],
        "jobs": [
            templated("Job", restartPolicy=None),
            sample("Job", spec={"parallelism": -1, "backoffLimit": -1}),
            sample("Job", spec={"completionMode": "Indexed", "parallelism": 2}),
            sample("Job", spec={"manualSelector": True}),
        ],
        "schedules": [
            sample("CronJob", spec={"schedule": schedule})
            for schedule in ("", "* * * *", "60 * * * *", "@often", "*/0 * * * *")
        ],
        "service_ports": [
            service(),
            service({"port": 0}),
            service({"port": 1}, {"port": 2}),
            service({"name": "a", "port": 1}, {"name": "a", "port": 1}),
            service({"port": 1, "targetPort": "A_", "protocol": "IP"}),
        ],
        "service_types": [
            service({"port": 1, "nodePort": 30001}),
            service({"port": 1, "nodePort": 80}, type="NodePort"),
            service({"port": 1}, type="Magic"),
            service(type="ExternalName"),
            service({"port": 1}, type="NodePort", clusterIP="None"),
            service({"port": 1}, clusterIP="192.0.2.1"),
            service({"port": 1}, clusterIP="x"),
        ],
        "claims": [
            sample("PersistentVolumeClaim", spec=spec)
            for spec in (
                {"accessModes": None, "resources": None},
                {"accessModes": ["Any"], "volumeMode": "Tape"},
                {"resources": {"requests": {"storage": "0"}}},
            )
        ],
        "persistent_volumes": [
            sample("PersistentVolume", spec=spec)
            for spec in (
                {"capacity": None, "hostPath": None},
                {"nfs": {"server": "s", "path": "/"}},
            )
        ],
        "config_maps": [
            sample("ConfigMap", data={"a/b": ""}),
            sample("ConfigMap", binaryData={"a": ""}),
            sample("ConfigMap", data={"big": "x" * 1048577}),
        ],
        "secrets": [
            sample("Secret", stringData={"..": ""}),
            *(
                sample("Secret", type=f"kubernetes.io/{kind}")
                for kind in (
                    "tls",
                    "basic-auth",
                    "ssh-auth",
                    "dockerconfigjson",
                    "service-account-token",
                )
            ),
        ],
        "nodes": [
            sample("Node", spec={"taints": taints})
            for taints in (
                [{"key": "a b"}],
                [{"key": "k", "effect": "Some"}],
                [{"key": "k", "effect": "NoSchedule"}] * 2,
            )
        ],
        "others": [
            sample("PodDisruptionBudget", spec={"maxUnavailable": 1}),
            sample("PriorityClass", value=1000000001),
            sample("StorageClass", provisioner=None),
            sample("Lease", spec={"leaseDurationSeconds": 0}),
            sample("Role", rules=[{"apiGroups": [""], "resources": ["pods"]}]),
            sample("Endpoints", subsets=[{"addresses": [{"ip": "x"}]}]),
        ],
    },
)
def creation(ask, things):
    for thing in things:
        assert ask.create(thing)["code"] == 422, thing


SEALED = {"immutable": True}
GATED = pod_with(
    schedulingGates=[{"name": "g"}], activeDeadlineSeconds=9, tolerations=[{"key": "k"}]
)
OTHER = {"matchLabels": {"more": "1"}}
RESELECTED = {
    "spec": {"selector": OTHER, "template": {"metadata": {"labels": LABELS | {"more": "1"}}}}
}
REIMAGED = {"spec": {"template": {"spec": {"containers": [BOX | {"image": "app:2"}]}}}}


@cases(
    "changing",
    {
        "metadata": (
            SAMPLES["ConfigMap"],
            [
                {"metadata": change}
                for change in (
                    {"uid": "other"},
                    {"deletionTimestamp": "2020-01-01T00:00:00Z"},
                    {"creationTimestamp": "2020-01-01T00:00:00Z"},
                    {"labels": {"a b": ""}},
                )
            ],
        ),
        "a_pod": (
            SAMPLES["Pod"],
            [
                {"spec": spec}
                for spec in (
                    {"nodeSelector": LABELS},
                    {"containers": [BOX, BOX | {"name": "b"}]},
                    {"containers": [BOX | {"image": "app:2"}]},
                    {"activeDeadlineSeconds": 5},
                )
            ],
        ),
        "a_gated_pod": (
            GATED,
            [
                {"spec": spec}
                for spec in (
                    {"activeDeadlineSeconds": 10},
                    {"tolerations": []},
                    {"schedulingGates": [{"name": "h"}]},
                    {"nodeSelector": LABELS},
                    {"schedulingGates": None},
                )
            ],
        ),
        "a_deployment": (SAMPLES["Deployment"], [RESELECTED]),
        "a_daemon_set": (SAMPLES["DaemonSet"], [RESELECTED]),
        "a_stateful_set": (
            SAMPLES["StatefulSet"],
            [RESELECTED, {"spec": {"serviceName": "s"}}, {"spec": {"replicas": 3}}],
        ),
        "a_job": (
            SAMPLES["Job"],
            [
                REIMAGED,
                {"spec": {"completions": 2}},
                {"spec": {"parallelism": 2, "suspend": True}},
                {"spec": {"template": {"spec": {"nodeSelector": LABELS}}}},
            ],
        ),
        "a_service": (
            SAMPLES["Service"],
            [{"spec": {"clusterIP": "None"}}, {"spec": {"clusterIP": None, "clusterIPs": None}}],
        ),
        "a_sealed_map": (
            sample("ConfigMap", **SEALED),
            [{"data": {"a": "2"}}, {"immutable": False}, {"metadata": {"labels": LABELS}}],
        ),
        "a_sealed_secret": (
            sample("Secret", **SEALED),
            [{"stringData": {"a": "2"}}, {"type": "other"}],
        ),
        "a_claim": (
            SAMPLES["PersistentVolumeClaim"],
            [
                {"spec": spec}
                for spec in (
                    {"resources": {"requests": {"storage": "2Gi"}}},
                    {"volumeName": "v"},
                    {"volumeName": "w"},
                )
            ],
        ),
        "a_volume": (SAMPLES["PersistentVolume"], [{"spec": {"hostPath": {"path": "/w"}}}]),
        "a_node": (
            sample("Node", spec={"providerID": "a"}),
            [{"spec": {"providerID": "b"}}, {"spec": {"unschedulable": True}}],
        ),
        "a_binding": (SAMPLES["RoleBinding"], [{"roleRef": {"name": "y"}}]),
        "a_priority": (SAMPLES["PriorityClass"], [{"value": 8}]),
    },
)
def change(ask, row):
    thing, changes = row
    ask.create(thing)
    for each in changes:
        ask.patch(thing, each)


@case
def a_json_patch_of_too_many_operations(ask):
    thing = sample("ConfigMap")
    ask.create(thing)
    check = {"op": "test", "path": "/kind", "value": "ConfigMap"}
    ask.patch(thing, [check] * 10_001, headers=JSON_PATCH, words=False)


@case
def custom_scale_and_size(ask):
    paths = {"specReplicasPath": ".spec.crew", "statusReplicasPath": ".status.crew"}
    version = ask.define(definition("boats", "Boat", subresources={"scale": paths}))
    idle = manifest("Boat", "idle", version, spec={})
    ask.create(idle)
    ask.lines.append(ask.client.send("GET", ask.address(idle) + "/scale").code)
    for crew in (-1, "many", 1 << 31):
        ask.create(manifest("Boat", "odd", version, spec={"crew": crew}))
    ask.create(manifest("Boat", "big", version, spec={"cargo": "x" * 2_000_000}))
