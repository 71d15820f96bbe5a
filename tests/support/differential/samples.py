"""The least that makes a valid object of each common kind."""

from differential.transcript import merged
from harness import manifest

BOX = {"name": "main", "image": "app:1"}
LABELS = {"app": "web"}
TEMPLATE = {"metadata": {"labels": LABELS}, "spec": {"containers": [BOX]}}
RUNS_ONCE = {"spec": {"containers": [BOX], "restartPolicy": "Never"}}
REPLICATED = {"selector": {"matchLabels": LABELS}, "template": TEMPLATE}
STORAGE = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
RBAC = "rbac.authorization.k8s.io/v1"
NETWORKING = "networking.k8s.io/v1"
BACKEND = {"service": {"name": "s", "port": {"number": 80}}}
ROUTE = {
    "host": "a.example.com",
    "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": BACKEND}]},
}
SUBJECTS = [
    {"kind": "User", "name": "u"},
    {"kind": "ServiceAccount", "name": "s", "namespace": "n"},
]
TARGET = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "x"}
HOOK = {
    "name": "a.example.com",
    "clientConfig": {"service": {"name": "s", "namespace": "n"}},
    "rules": [
        {
            "operations": ["CREATE"],
            "apiGroups": ["none.example.com"],
            "apiVersions": ["*"],
            "resources": ["*"],
        }
    ],
    "sideEffects": "None",
    "admissionReviewVersions": ["v1"],
}

SAMPLES = {
    kind: manifest(kind, "x", version, **members)
    for kind, version, members in (
        ("Pod", "v1", {"spec": {"containers": [BOX]}}),
        ("PodTemplate", "v1", {"template": TEMPLATE}),
        ("ReplicationController", "v1", {"spec": {"template": TEMPLATE}}),
        ("Service", "v1", {"spec": {"selector": LABELS, "ports": [{"port": 80}]}}),
        (
            "Endpoints",
            "v1",
            {"subsets": [{"addresses": [{"ip": "10.1.1.1"}], "ports": [{"port": 80}]}]},
        ),
        ("ConfigMap", "v1", {"data": {"a": "1"}}),
        ("Secret", "v1", {"stringData": {"a": "1"}}),
        ("ServiceAccount", "v1", {}),
        ("Namespace", "v1", {}),
        ("Node", "v1", {"status": {"capacity": {"cpu": "2"}}}),
        ("PersistentVolumeClaim", "v1", {"spec": STORAGE}),
        (
            "PersistentVolume",
            "v1",
            {
                "spec": {
                    "accessModes": ["ReadWriteOnce"],
                    "capacity": {"storage": "1024Mi"},
                    "hostPath": {"path": "/v"},
                }
            },
        ),
        (
            "LimitRange",
            "v1",
            {
                "spec": {
                    "limits": [{"type": "Container", "max": {"cpu": "2"}, "min": {"memory": "1Mi"}}]
                }
            },
        ),
        ("ResourceQuota", "v1", {"spec": {"hard": {"secrets": "10"}}}),
        ("Deployment", "apps/v1", {"spec": REPLICATED}),
        ("ReplicaSet", "apps/v1", {"spec": REPLICATED}),
        (
            "StatefulSet",
            "apps/v1",
            {
                "spec": REPLICATED
                | {"volumeClaimTemplates": [{"metadata": {"name": "d"}, "spec": STORAGE}]}
            },
        ),
        ("DaemonSet", "apps/v1", {"spec": REPLICATED}),
        ("ControllerRevision", "apps/v1", {"revision": 1, "data": {}}),
        ("Job", "batch/v1", {"spec": {"template": RUNS_ONCE}}),
        (
            "CronJob",
            "batch/v1",
            {
                "spec": {
                    "schedule": "*/5 1-3 * jan MON",
                    "jobTemplate": {"spec": {"template": RUNS_ONCE}},
                }
            },
        ),
        (
            "HorizontalPodAutoscaler",
            "autoscaling/v2",
            {"spec": {"scaleTargetRef": TARGET, "maxReplicas": 3}},
        ),
        (
            "PodDisruptionBudget",
            "policy/v1",
            {"spec": {"minAvailable": 1, "selector": {"matchLabels": LABELS}}},
        ),
        ("Ingress", NETWORKING, {"spec": {"rules": [ROUTE], "tls": [{"secretName": "s"}]}}),
        ("IngressClass", NETWORKING, {"spec": {"controller": "example.com/c"}}),
        (
            "NetworkPolicy",
            NETWORKING,
            {"spec": {"podSelector": {}, "egress": [{"ports": [{"port": 53}]}]}},
        ),
        (
            "EndpointSlice",
            "discovery.k8s.io/v1",
            {
                "addressType": "IPv4",
                "endpoints": [{"addresses": ["10.1.1.1"]}],
                "ports": [{"port": 80}],
            },
        ),
        ("Role", RBAC, {"rules": [{"verbs": ["get"], "apiGroups": [""], "resources": ["pods"]}]}),
        ("RoleBinding", RBAC, {"roleRef": {"kind": "Role", "name": "x"}, "subjects": SUBJECTS}),
        ("Lease", "coordination.k8s.io/v1", {"spec": {"holderIdentity": "me"}}),
        ("StorageClass", "storage.k8s.io/v1", {"provisioner": "example.com/p"}),
        ("CSIDriver", "storage.k8s.io/v1", {"spec": {}}),
        ("PriorityClass", "scheduling.k8s.io/v1", {"value": 7}),
        ("RuntimeClass", "node.k8s.io/v1", {"handler": "h"}),
        ("MutatingWebhookConfiguration", "admissionregistration.k8s.io/v1", {"webhooks": [HOOK]}),
        (
            "ResourceClaim",
            "resource.k8s.io/v1",
            {
                "spec": {
                    "devices": {"requests": [{"name": "r", "exactly": {"deviceClassName": "c"}}]}
                }
            },
        ),
    )
}


def sample(kind, name="x", /, **change):
    return merged(merged(SAMPLES[kind], {"metadata": {"name": name}}), change)


def pod_with(**spec):
    return sample("Pod", spec=spec)


def box_with(**members):
    return pod_with(containers=[BOX | members])
