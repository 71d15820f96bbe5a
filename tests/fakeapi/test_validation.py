"""What the fake refuses: against the real server, by release, and in objects that were recorded."""

import json
import re

from harness import ROOT, real
from lib.cluster import real_cluster
from lib.comparison import REAL_FLAGS, Bench, difference
from lib.mutations import Edit, Mutation, Mutator
from lib.releases import RELEASES

NEWEST = RELEASES[-1]
MUTATOR = Mutator()
SAMPLES = {sample.title: sample for sample in MUTATOR.samples}
BOATS = "CustomResourceDefinition/boats.harbour.k8s.io"
TERMS = "spec.nodeAffinity.required.nodeSelectorTerms"


def mutation(write, title, path, value):
    place = tuple(int(step) if step.isdigit() else step for step in path.split("."))
    return Mutation(SAMPLES[title], write, (Edit("set", place, value),))


# Mistakes that operators have made, which a short seeded run might miss.
MISTAKES = [
    mutation("status", "Job/suspended", "status.conditions.0.type", "Complete"),
    mutation("status", "Job/suspended", "status.conditions.0.type", "Failed"),
    mutation("status", "Deployment/web", "status.readyReplicas", 4),
    mutation("create", "HorizontalPodAutoscaler/web", "spec.minReplicas", 11),
    mutation("create", "Event/web.1", "involvedObject.namespace", "other"),
    mutation("update", "PersistentVolumeClaim/restored", "spec.resources.requests.storage", "3Gi"),
    mutation("update", "PersistentVolumeClaim/data", "spec.resources.requests", {}),
    mutation("create", "Job/suspended", "metadata.name", "x" * 64),
    mutation("create", "Pod/volumes", "metadata.name", "x" * 250),
    mutation("create", "Pod/recent", "spec.initContainers.0.resources.requests.cpu", "-1"),
    mutation("create", "Pod/recent", "spec.containers.0.resources.limits.hugepages-2Mi", "-1"),
    mutation("create", "Pod/recent", "spec.runtimeClassName", "a/b"),
    mutation("create", "Pod/recent", "spec.runtimeClassName", ""),
    mutation("create", "HorizontalPodAutoscaler/plain", "spec.minReplicas", 0),
    mutation("update", "PersistentVolume/local", f"{TERMS}.0.matchExpressions.0.key", ""),
    mutation("create", BOATS, "metadata.annotations", {}),
    mutation("create", BOATS, "spec.conversion.webhook.conversionReviewVersions", []),
    mutation("create", BOATS, "spec.versions.0.subresources.scale.specReplicasPath", "spec.crew"),
    mutation("create", BOATS, "spec.versions.0.additionalPrinterColumns.0.type", "int"),
    mutation("create", BOATS, "spec.versions.1.selectableFields", [{"jsonPath": ".hull"}]),
]
# What is accepted, with a result that is easy to get wrong.
ODDITIES = [
    mutation("create", "Pod/placed", "status.qosClass", "Guaranteed"),
    mutation("update", "Pod/volumes", "spec.volumes.0.emptyDir.sizeLimit", "1073741824"),
    mutation("update", "StatefulSet/db", "spec.template.spec.terminationGracePeriodSeconds", -1),
]


def test_mutations_get_the_real_answers(serve, tmp_path):
    real(NEWEST, "kube-apiserver")
    mutations = MISTAKES + ODDITIES + MUTATOR.mutations(seed=1, count=1000)
    with real_cluster(NEWEST, tmp_path, *REAL_FLAGS) as cluster:
        bench = Bench(cluster, MUTATOR.samples)
        expected = [bench.ask(each) for each in mutations]
    assert len(bench.stored) == sum(sample.is_stored for sample in MUTATOR.samples)
    assert all("causes" in outcome for outcome in expected[: len(MISTAKES)])
    assert 400 < sum("object" in outcome for outcome in expected) < 600
    bench = Bench(serve(), MUTATOR.samples)
    found = {
        str(each): difference(theirs, bench.ask(each))
        for each, theirs in zip(mutations, expected, strict=True)
        if theirs
    }
    assert not {what: how for what, how in found.items() if how}


def test_a_rule_holds_only_for_the_releases_that_have_it(serve):
    variable = "spec.containers.0.env.0.name"
    rows = [  # each with its code in 1.25, and in 1.34
        (MISTAKES[0], 200, 422),
        (mutation("create", "Pod/containers", variable, "two words"), 422, 201),
        (mutation("create", "StatefulSet/db", "spec.template.spec.containers", []), 201, 422),
        (mutation("create", "StatefulSet/db", "metadata.name", "a.b"), 201, 422),
        (
            mutation("status", "Service/balanced", "status.loadBalancer.ingress.0.ipMode", "x"),
            200,
            422,
        ),
    ]
    benches = [Bench(serve("--api-version", each), MUTATOR.samples) for each in ("1.25", "1.34")]
    assert [(row[0], *(bench.ask(row[0])["code"] for bench in benches)) for row in rows] == rows


def test_an_update_may_leave_what_is_invalid(serve, tmp_path):
    """A dump may have redacted values, and its status is loaded as it is."""
    dump = tmp_path / "secret.json"
    data = {".dockerconfigjson": "cmVkYWN0ZWQ="}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "x"}, "data": data}
    dump.write_text(json.dumps(secret | {"type": "kubernetes.io/dockerconfigjson"}))
    pods = "/api/v1/namespaces/default/pods"
    addresses = [{"ip": "10.0.0.1"}, {"ip": "redacted"}]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "x"}}
    pod |= {"spec": {"containers": [{"name": "c", "image": "i"}]}}
    conditions = [{"type": "Ready", "status": "True"}, {"type": "no name", "status": "True"}]
    pod["status"] = {"podIP": "10.0.0.1", "podIPs": addresses, "conditions": conditions}
    (tmp_path / "pod.json").write_text(json.dumps(pod))
    fake = serve("--load", dump, "--load", tmp_path / "pod.json")

    def code(path, change):
        return fake.send("PATCH", path, change).code

    path = "/api/v1/namespaces/default/secrets/x"
    assert code(path, {"data": {"more": "YQ=="}}) == 200
    assert code(path, {"data": {"no key": "YQ=="}}) == 422
    assert code(f"{pods}/x/status", {"status": {"conditions": conditions[1:]}}) == 200
    assert code(f"{pods}/x/status", {"status": {"conditions": [{"type": "nor this"}]}}) == 422


def test_the_table_names_each_field_once_and_only_those_that_exist():
    members, inlined = {}, {}
    for line in (ROOT / "fixtures/api/types.txt").read_text().splitlines():
        words = line.split()
        if words[1:2] == ["type"] and not line.startswith(" "):
            own, inner = members.setdefault(words[2], set()), inlined.setdefault(words[2], set())
        elif line.startswith(" "):
            own.add(words[1])
            inner.update(words[3:4] if "inline" in words else [])
    table = (ROOT / "fixtures/api/validation.txt").read_text()
    named = [
        (name, field)
        for types, field in re.findall(r"^(?:\d\S* )?([a-z]\S+) (\S+)", table, re.MULTILINE)
        for name in types.split(",")
    ]
    assert len(named) == len(set(named)) > 500
    assert not [
        (name, field)
        for name, field in named
        if not any(field in members.get(each, ()) for each in (name, *inlined.get(name, ())))
    ]
