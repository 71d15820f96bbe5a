"""Nodes, pods and parts of a pod's spec, for the rules of placement."""

from harness import container, manifest, node, pod

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
TO_WEB = {"matchExpressions": [{"key": "app", "operator": "In", "values": ["web"]}]}
TERM = {"labelSelector": TO_WEB, "topologyKey": "zone"}


def zoned(name, zone="east", cpu="1", **spec):
    return {**node(name, cpu, labels={"zone": zone, "rank": "5"}), "spec": spec}


def web(cpu="1m", name="p", metadata=None, **spec):
    return pod(name, cpu, metadata={"labels": {"app": "web"}, **(metadata or {})}, **spec)


def attracted(**term):
    return {"affinity": {"podAffinity": {REQUIRED: [{**TERM, **term}]}}}


def repelled(**term):
    return {"affinity": {"podAntiAffinity": {REQUIRED: [{**TERM, **term}]}}}


def spreading(**constraint):
    hard = {**TERM, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return {"topologySpreadConstraints": [{**hard, **constraint}]}


def listening(port, **more):
    ports = [{"containerPort": port, "hostPort": port, **more}]
    return {"containers": [container("1m", ports=ports)]}


def claimed():
    return {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]}


def in_zone(zone):
    expression = {"key": "zone", "operator": "In", "values": [zone]}
    return {"nodeSelectorTerms": [{"matchExpressions": [expression]}]}


def volume(zone=None, mode="ReadWriteOnce"):
    """It, and the claim that is bound to it."""
    size = {"storage": "1Gi"}
    disk = {"capacity": size, "accessModes": [mode], "nfs": {"server": "s", "path": "/"}}
    if zone:
        disk["nodeAffinity"] = {"required": in_zone(zone)}
    claim = {"volumeName": "disk", "accessModes": [mode], "resources": {"requests": size}}
    metadata = {"namespace": "default", "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    status = {"phase": "Bound"}
    return [
        manifest("PersistentVolume", "disk", spec=disk),
        manifest("PersistentVolumeClaim", "data", metadata=metadata, spec=claim, status=status),
    ]
