"""Tables, as `kubectl get` prints them."""

import re

from differential.samples import BOX, LABELS, SAMPLES, pod_with, sample
from differential.transcript import TABLE, case, cases, steady
from harness import manifest

LONG_AGO = "2001-07-01T00:00:00Z"
PLAIN = ("ResourceQuota", "CSIDriver", "ResourceClaim")  # kubetape shows only their names and times


def note(ask, path):
    table = ask.client.send("GET", path, headers=TABLE).json
    columns = [
        (column["name"], column["type"], column["priority"])
        for column in table["columnDefinitions"]
    ]
    for row in table["rows"]:
        cells = [
            re.sub(r"^\d+s$|10\.0\.\d+\.\d+|:3\d{4}/", "*", cell) if isinstance(cell, str) else cell
            for cell in row["cells"]
        ]
        ask.lines.append((columns, steady(cells), row["object"] and sorted(row["object"])))


@case
def table_of_each_kind(ask):
    for kind, thing in SAMPLES.items():
        if kind not in PLAIN and kind != "LimitRange":
            ask.client.call("POST", ask.collection(thing), ask.own(thing))
            note(ask, ask.address(thing))
    for included in ("", "Object", "None"):
        note(ask, ask.path(f"configmaps?includeObject={included}"))


def state(name="main", **members):
    return {
        "name": name,
        "image": "i",
        "imageID": "i",
        "ready": False,
        "restartCount": 0,
        **members,
    }


RUNNING = {"running": {}}
CRASHED = state(
    restartCount=2,
    state={"waiting": {"reason": "CrashLoopBackOff"}},
    lastState={"terminated": {"exitCode": 1, "finishedAt": LONG_AGO}},
)
STAGED = pod_with(
    initContainers=[BOX | {"name": "i"}], readinessGates=[{"conditionType": "a.io/g"}], nodeName="n"
)
TRUE = {"status": "True"}


@cases(
    "table_of",
    {
        "pods": (
            STAGED,
            [
                {"initContainerStatuses": [state("i", state=RUNNING)]},
                {"initContainerStatuses": [state("i", state={"terminated": {"exitCode": 3}})]},
                {
                    "initContainerStatuses": [state("i", state={"terminated": {"exitCode": 0}})],
                    "phase": "Running",
                    "podIP": "10.1.1.1",
                    "containerStatuses": [state(ready=True, state=RUNNING)],
                    "conditions": [TRUE | {"type": "a.io/g"}],
                },
                {"containerStatuses": [CRASHED]},
                {"phase": "Failed", "reason": "Evicted", "containerStatuses": None},
            ],
        ),
        "nodes": (
            sample(
                "Node",
                spec={"unschedulable": True},
                metadata={"labels": {"node-role.kubernetes.io/a": ""}},
            ),
            [
                {
                    "conditions": [TRUE | {"type": "Ready"}],
                    "addresses": [{"type": "InternalIP", "address": "10.1.1.1"}],
                },
                {
                    "conditions": [{"type": "Ready", "status": "Unknown"}],
                    "nodeInfo": {"kubeletVersion": "v1", "osImage": "o"},
                },
            ],
        ),
        "services": (
            sample("Service", spec={"type": "LoadBalancer"}),
            [{}, {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}],
        ),
        "jobs": (
            sample("Job", spec={"parallelism": 2}),
            [
                {"startTime": LONG_AGO, "succeeded": 1},
                {"conditions": [TRUE | {"type": "Suspended"}]},
            ],
        ),
        "claims": (
            sample("PersistentVolumeClaim", spec={"volumeName": "v"}),
            [
                {
                    "phase": "Bound",
                    "accessModes": ["ReadWriteMany", "ReadWriteOnce"],
                    "capacity": {"storage": "2Gi"},
                }
            ],
        ),
        "autoscalers": (
            SAMPLES["HorizontalPodAutoscaler"],
            [
                {
                    "currentReplicas": 2,
                    "currentMetrics": [
                        {
                            "type": "Resource",
                            "resource": {"name": "cpu", "current": {"averageUtilization": 5}},
                        }
                    ],
                }
            ],
        ),
        "deployments": (
            sample("Deployment", metadata={"labels": LABELS}),
            [{"replicas": 2, "readyReplicas": 1, "updatedReplicas": 2, "availableReplicas": 1}],
        ),
    },
)
def states(ask, row):
    thing, statuses = row
    ask.create(thing)
    for status in statuses:
        ask.client.call("PATCH", ask.address(thing) + "/status", {"status": status})
        note(ask, ask.address(thing))


@case
def table_of_events(ask):
    about = {"kind": "Pod", "name": "p", "namespace": ask.namespace, "fieldPath": "spec"}
    times = {"firstTimestamp": LONG_AGO, "lastTimestamp": "2011-07-01T00:00:00Z", "count": 2}
    ask.create(
        manifest(
            "Event",
            "e",
            involvedObject=about,
            type="Normal",
            reason="R",
            message="m",
            source={"component": "c", "host": "h"},
            **times,
        )
    )
    note(ask, ask.path("events"))
    note(ask, ask.path("events", "/apis/events.k8s.io/v1"))
