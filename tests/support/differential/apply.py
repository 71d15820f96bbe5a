"""Server-side apply, and the record of who owns which field."""

import json

from differential.samples import BOX, LABELS, SAMPLES, sample
from differential.transcript import APPLY, STRATEGIC, case, cases, merged
from harness import manifest

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
KINDS = "Pod Service Secret Namespace Node Deployment StatefulSet Job CronJob RoleBinding Ingress"


def holding(**data):
    return manifest("ConfigMap", "x", data=data)


def running(*containers):
    return manifest(
        "Deployment", "x", "apps/v1", spec={"template": {"spec": {"containers": list(containers)}}}
    )


@cases("apply_twice", {kind.lower(): SAMPLES[kind] for kind in KINDS.split()})
def twice(ask, thing):
    ask.apply("a", thing)
    ask.apply("a", merged(thing, {"metadata": {"labels": {"l": "1"}}}))
    ask.apply("a", thing)


@case
def apply_changes_nothing(ask):
    for thing in (holding(a="1"), SAMPLES["Deployment"]):
        versions = {ask.apply("a", thing)["metadata"]["resourceVersion"] for _ in range(3)}
        ask.lines.append(len(versions))


@case
def the_oldest_of_many_updaters_are_merged(ask):
    ask.apply("a", holding(one="1"))
    for letter in "bcdefghijklm":
        ask.patch(holding(), {"data": {letter: "1"}}, f"?fieldManager={letter}")


@case
def many_managers_of_many_fields(ask):
    """Past 16 of either, they are found in other ways."""
    keys = [f"k{number}" for number in range(10, 30)]

    def entry(key, operation):
        fields = {"fieldsType": "FieldsV1", "fieldsV1": {"f:data": {f"f:{key}": {}}}}
        return {"manager": key, "operation": operation, "apiVersion": "v1"} | fields

    ask.create(holding(**dict.fromkeys(keys, "1")))
    ask.patch(holding(), {"metadata": {"managedFields": [entry(key, "Apply") for key in keys]}})
    ask.apply("k12", holding(k12="2"))
    ask.apply("k28", holding(k28="2"))
    ask.apply("b", holding(**dict.fromkeys(keys, "1")))
    ask.apply("b", holding(**dict.fromkeys(keys[2:], "3")), force=True)
    entries = [entry(key, "Update") | {"time": f"20{key[1:]}-01-01T00:00:00Z"} for key in keys]
    ask.patch(holding(), {"metadata": {"managedFields": entries}})
    ask.patch(holding(), {"data": {"$retainKeys": keys[3:]}}, headers=STRATEGIC)


@case
def long_lists_may_only_shrink_or_grow(ask):
    gates = [{"name": f"a.io/g{number}"} for number in range(12)]
    finalizers = [gate["name"] for gate in gates]
    first, *rest = (
        {"key": name, "operator": "Exists", "effect": "NoExecute"} for name in finalizers
    )
    spec = {"containers": [BOX], "schedulingGates": gates, "tolerations": [first, *rest]}
    thing = manifest("Pod", "x", metadata={"finalizers": finalizers}, spec=spec)
    own = ask.create(thing)["spec"]["tolerations"][len(gates) :]
    for change in (
        {"schedulingGates": gates[1:]},
        {"schedulingGates": gates},
        {"tolerations": [*rest, *own, first | {"tolerationSeconds": 5}]},
        {"tolerations": [*rest, *own, first | {"effect": "NoSchedule"}]},
    ):
        ask.patch(thing, {"spec": change})
    ask("DELETE", ask.address(thing))
    for wanted in (finalizers[1:], finalizers, None):
        ask.patch(thing, {"metadata": {"finalizers": wanted}})


@case
def apply_conflicts(ask):
    ask.apply("a", holding(one="1", two="2"))
    ask.patch(holding(), {"data": {"three": "3"}}, "?fieldManager=u")
    ask.apply("b", holding(one="x"))
    ask.apply("b", holding(three="x"))
    ask.apply("b", holding(one="x", two="x", three="x"))
    ask.apply("b", holding(one="x", three="x"), force=True)


@case
def apply_shares_and_lets_go(ask):
    ask.apply("a", holding(one="1", two="2"))
    ask.apply("b", holding(one="1"))
    ask.apply("a", holding(one="x"))
    ask.apply("a", manifest("ConfigMap", "x"))
    ask.apply("b", manifest("ConfigMap", "x"))


@case
def updates_take_fields_over(ask):
    ask.apply("a", holding(one="1", two="2"))
    ask.patch(
        holding(), {"data": {"one": "x", "two": None}}, headers={"User-Agent": "tool/v1 (linux)"}
    )
    ask("PUT", ask.address(holding()) + "?fieldManager=p", holding(one="x", new="n"))


@case
def apply_to_keyed_lists(ask):
    side = {
        "name": "side",
        "image": "side:1",
        "ports": [{"containerPort": 80}, {"containerPort": 80, "protocol": "UDP"}],
    }
    ask.apply("a", SAMPLES["Deployment"])
    ask.apply("b", running(side))
    ask.apply("b", running(side, {"name": "main", "env": [{"name": "N", "value": "1"}]}))
    ask.apply("b", running(BOX | {"image": "app:2"}))
    ask.apply("c", running(side | {"ports": [{"containerPort": 80, "name": "a"}]}))
    ask.apply("b", running(side | {"ports": [{"containerPort": 80, "name": "b"}]}))
    ask.apply("b", running())
    ask.apply("c", manifest("Deployment", "x", "apps/v1"))


@case
def apply_to_sets_and_atoms(ask):
    ask.apply("a", sample("Service", metadata={"finalizers": ["a.io/1", "a.io/2"]}))
    ask.apply("b", manifest("Service", "x", metadata={"finalizers": ["a.io/3", "a.io/1"]}))
    ask.apply("b", manifest("Service", "x", spec={"selector": {"more": "1"}}))
    ask.apply("a", sample("Service"))


@case
def apply_resets_to_defaults(ask):
    ask.apply("a", sample("Deployment", spec={"replicas": 3, "strategy": {"type": "Recreate"}}))
    ask.apply("a", SAMPLES["Deployment"])


@case
def apply_nulls_and_empties(ask):
    spec = {
        "strategy": {},
        "template": {"spec": {"containers": [BOX | {"resources": {}}], "volumes": []}},
    }
    thing = sample("Deployment", spec=spec, status={})
    thing["metadata"] |= {"creationTimestamp": None, "annotations": None}
    ask.apply("a", thing)
    ask.apply("a", thing)


@case
def apply_to_status(ask):
    thing = SAMPLES["Deployment"]
    conditions = [[{"type": kind, "status": "True"}] for kind in ("One", "Two")]
    ask.apply("c", thing, "/status")
    ask.apply("a", merged(thing, {"status": {"replicas": 1}}))
    for manager, own in zip("cd", conditions, strict=True):
        ask.apply(
            manager,
            manifest(
                "Deployment", "x", "apps/v1", spec={"replicas": 5}, status={"conditions": own}
            ),
            "/status",
        )
    ask.apply("c", manifest("Deployment", "x", "apps/v1"), "/status")


@case
def apply_and_scale(ask):
    thing = sample("Deployment", spec={"replicas": 2})
    ask.apply("a", thing)
    ask.patch(thing, {"spec": {"replicas": 3}}, "/scale?fieldManager=s")
    ask.apply("a", thing)
    scale = manifest("Scale", "x", "autoscaling/v1", spec={"replicas": 4})
    ask.patch(thing, scale, "/scale?fieldManager=h&force=true", APPLY)
    ask("GET", ask.address(thing))


@case
def refused_applies(ask):
    thing = holding(a="1")
    ask.patch(thing, thing, "", APPLY)
    for body in (
        {"data": {}},
        merged(thing, {"kind": "Secret"}),
        merged(thing, {"metadata": {"name": "y"}}),
        merged(thing, {"metadata": {"uid": "u"}}),
        merged(thing, {"metadata": {"managedFields": [{"manager": "m"}]}}),
        merged(thing, {"unheardOf": 1}),
        merged(thing, {"data": {"a": 1}}),
        merged(thing, {"data": {"a/b": ""}}),
        b"{",
    ):
        ask.patch(thing, body, "?fieldManager=a", APPLY, words=False)
    ask.apply("a", running(BOX, BOX), words=False)
    ask.apply("a", running({"image": "i"}), words=False)
    ask.apply("a", thing)
    ask.apply("a", merged(thing, {"metadata": {"resourceVersion": "1"}}))


@case
def apply_yaml_as_a_dry_run(ask):
    body = b"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: x\ndata:\n  a: b\n"
    ask.patch(holding(), body, "?fieldManager=a&dryRun=All", APPLY)
    ask("GET", ask.address(holding()))


@case
def the_record_can_be_edited(ask):
    thing = holding(a="1")
    record = ask.apply("a", thing)["metadata"]["managedFields"]
    ask.patch(thing, {"metadata": {"managedFields": [record[0] | {"manager": "heir"}]}})
    ask.patch(thing, {"metadata": {"managedFields": [{"manager": "senseless"}]}})
    ask.patch(thing, {"metadata": {"managedFields": [{}]}})
    ask.patch(thing, {"data": {"b": "1"}})
    ask.apply("a", holding(a="2"))
    ask.apply("a", holding(c="1"))


@case
def kubectl_moves_to_server_side(ask):
    last = json.dumps(merged(holding(a="1", b="1"), {"metadata": {"namespace": ask.namespace}}))
    ask.create(
        merged(holding(a="1", b="1"), {"metadata": {"annotations": {LAST_APPLIED: last}}}),
        "?fieldManager=kubectl-client-side-apply",
    )
    ask.patch(holding(), {"data": {"b": "edited"}})
    ask.apply("kubectl", holding(a="2", b="2"))
    ask.apply("kubectl", holding(a="2"))


@case
def old_updaters_are_merged(ask):
    ask.create(manifest("ConfigMap", "x"))
    for number in range(10, 22):
        ask.patch(holding(), {"data": {str(number): ""}}, f"?fieldManager=m{number}")


@case
def strategic_directives(ask):
    thing = sample("Deployment", metadata={"finalizers": ["a.io/1", "a.io/2"], "labels": LABELS})
    ask.create(merged(thing, running(BOX, BOX | {"name": "b"}, BOX | {"name": "c"})))
    for change in (
        {"spec": {"strategy": {"$retainKeys": ["type"], "type": "Recreate"}}},
        {
            "spec": {
                "template": {
                    "spec": {
                        "$setElementOrder/containers": [{"name": n} for n in ("c", "b", "main")]
                    }
                }
            }
        },
        running({"name": "b", "$patch": "delete"}),
        running({"$patch": "replace"}, BOX),
        {"metadata": {"$deleteFromPrimitiveList/finalizers": ["a.io/1"]}},
        {"metadata": {"labels": {"$patch": "replace", "only": "1"}}},
    ):
        ask.patch(thing, change, headers=STRATEGIC)
