"""ValidatingAdmissionPolicies. Each case is put to a real apiserver and to the fake."""

import pytest

from cel import DRY, causes
from harness import manifest
from lib.client import wait_for

pytestmark = pytest.mark.xdist_group("oracle")

VERSION = "admissionregistration.k8s.io/v1"
POLICIES = f"/apis/{VERSION}/validatingadmissionpolicies"
BINDINGS = f"/apis/{VERSION}/validatingadmissionpolicybindings"
NAMESPACE = "policed"
MAPS = f"/api/v1/namespaces/{NAMESPACE}/configmaps"
FAILS = "object.missing == 1"
PARAMS = {"paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}}
WITHIN = [{"expression": "int(object.data.n) <= int(params.data.most)"}]


def rule(resource="configmaps", group="", version="*", **more):
    return {
        "apiGroups": [group],
        "apiVersions": [version],
        "operations": ["*"],
        "resources": [resource],
    } | more


def checks(*expressions, **more):
    return {"validations": [{"expression": each} for each in expressions], **more}


def named(**expressions):
    return [{"name": name, "expression": each} for name, each in expressions.items()]


def params(action="Deny", **reference):
    return {"paramRef": {"parameterNotFoundAction": action, **reference}}


def says(expression, **more):
    """A policy that always denies, in words that show a value."""
    return {"validations": [{"expression": "false", "messageExpression": expression}], **more}


WARN = {"validationActions": ["Warn"]}
COSTLY = "authorizer.path('/').check('get').allowed()"
# A policy's spec, and what its binding adds. Each is for the objects that bear its name as a label.
CASES = {
    "plain": (checks("int(object.data.n) < 5"), {}),
    "message": ({"validations": [{"expression": "false", "message": " no "}]}, {}),
    "reason": ({"validations": [{"expression": "false", "reason": "Forbidden"}]}, {}),
    "large": ({"validations": [{"expression": "false", "reason": "RequestEntityTooLarge"}]}, {}),
    "first": (checks("true", "1 > 2", "2 > 3"), {}),
    "warn": (checks("1 > 2", FAILS), WARN),
    "audit": (checks("false"), {"validationActions": ["Audit"]}),
    "error": (checks(FAILS), {}),
    "ignored": (checks(FAILS, "int(object.data.n) < 5", failurePolicy="Ignore"), {}),
    "bad-message": (says("string(object.missing)"), {}),
    "objects": (
        says("'%s %s'.format([object == null, oldObject == null ? {} : oldObject.data])"),
        WARN,
    ),
    "request": (
        says(
            "[request.operation, request.name, request.namespace, request.kind.kind,"
            "request.resource.resource, string(request.dryRun), string(request.options.kind),"
            "string('system:masters' in request.userInfo.groups)].join(' ')"
        ),
        WARN,
    ),
    "namespace": (says("namespaceObject.metadata.labels.tier + namespaceObject.status.phase"), {}),
    "variables": (
        says(
            "string(variables.b)",
            variables=named(a="int(object.data.n)", b="variables.a * 2", c=FAILS),
        ),
        {},
    ),
    "bad-variable": (checks("variables.c", variables=named(c=FAILS)), {}),
    "condition": (checks("false", matchConditions=named(a="object.data.n == '7'")), {}),
    "bad-condition": (checks("true", matchConditions=named(a=FAILS, b="object.data.n == '7'")), {}),
    "annotation": (
        checks(
            "true", auditAnnotations=[{"key": "k", "valueExpression": "string(object.missing)"}]
        ),
        WARN,
    ),
    "authorizer": (
        checks(
            "authorizer.group('').resource('pods').namespace('a').check('get').allowed()",
            "!authorizer.requestResource.check('x').errored() && object.data.n != '7'",
        ),
        {},
    ),
    "one-too-costly": (checks(" && ".join([COSTLY] * 3)), {}),
    "all-too-costly": (checks("false", *[COSTLY] * 29), {}),
    "by-name": ({"validations": WITHIN, **PARAMS}, params(name="five")),
    "by-label": ({"validations": WITHIN, **PARAMS}, params(selector={"matchLabels": {"a": "b"}})),
    "elsewhere": ({"validations": WITHIN, **PARAMS}, params(name="five", namespace="default")),
    "optional": ({"validations": WITHIN, **PARAMS}, params("Allow", name="none")),
    "no-reference": (checks("params != null", **PARAMS), {}),
    "no-kind": (checks("true", paramKind={"apiVersion": "a.example/v1", "kind": "Nope"}), {}),
    "excluded": (
        checks("false"),
        {"matchResources": {"excludeResourceRules": [rule(operations=["CREATE"])]}},
    ),
    "one-name": (
        checks("false"),
        {"matchResources": {"resourceRules": [rule(resourceNames=["x"])]}},
    ),
    "other-tier": (
        checks("false"),
        {"matchResources": {"namespaceSelector": {"matchLabels": {"tier": "x"}}}},
    ),
}
SCALERS = f"/apis/autoscaling/v1/namespaces/{NAMESPACE}/horizontalpodautoscalers"


def enact(client, name, spec, binding, rules=None):
    scope = {
        "resourceRules": rules or [rule()],
        "objectSelector": {"matchLabels": {"policy": name}},
    }
    spec = {"matchConstraints": scope} | spec
    client.call("POST", POLICIES, manifest("ValidatingAdmissionPolicy", name, VERSION, spec=spec))
    binding = {"policyName": name, "validationActions": ["Deny"]} | binding
    made = manifest("ValidatingAdmissionPolicyBinding", name, VERSION, spec=binding)
    client.call("POST", BINDINGS, made)


def config(name, policy, n):
    return manifest("ConfigMap", name, metadata={"labels": {"policy": policy}}, data={"n": str(n)})


def told(answer):
    return answer.json if answer.code >= 400 else answer.code, answer.headers.get_all("Warning", [])


def transcript(client):
    tier = {"labels": {"tier": "gold"}}
    client.call("POST", "/api/v1/namespaces", manifest("Namespace", NAMESPACE, metadata=tier))
    for name, most in (("five", "5"), ("nine", "9")):
        labelled = {"labels": {"a": "b"}}
        client.call(
            "POST", MAPS, manifest("ConfigMap", name, metadata=labelled, data={"most": most})
        )
    for name in CASES:
        client.call("POST", MAPS, config(name, name, 1))
    for name, (spec, binding) in CASES.items():
        enact(client, name, spec, binding)
    fields = "object.apiVersion, request.requestKind.version, object.spec.metrics[0].type"
    shown = f"'%s %s %s'.format([{fields}])"
    enact(
        client,
        "equivalent",
        says(shown),
        {},
        [rule("horizontalpodautoscalers", "autoscaling", "v2")],
    )
    enact(client, "last", checks("false"), params(name="five"))
    probe = config("x", "by-name", 1)
    wait_for(
        "the policies", lambda: client.send("POST", MAPS + DRY, config("x", "last", 1)).code == 422
    )
    wait_for("the parameters", lambda: client.send("POST", MAPS + DRY, probe).code == 201)
    lines = {}
    for name in CASES:
        lines[name] = [
            told(client.send("POST", MAPS + DRY, config("x", name, 1))),
            told(client.send("POST", MAPS + DRY, config("y", name, 7))),
            told(client.send("PATCH", f"{MAPS}/{name}", {"data": {"n": "2"}})),
            told(client.send("DELETE", f"{MAPS}/{name}")),
        ]
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": "d", "apiVersion": "apps/v1"}}
    spec |= {"maxReplicas": 2, "targetCPUUtilizationPercentage": 50}
    labels = {"labels": {"policy": "equivalent"}}
    scaler = manifest("HorizontalPodAutoscaler", "s", "autoscaling/v1", metadata=labels, spec=spec)
    lines["equivalent"] = [told(client.send("POST", SCALERS, scaler))]
    for name in [*CASES, "equivalent", "last"]:
        client.call("DELETE", f"{BINDINGS}/{name}")
        client.call("DELETE", f"{POLICIES}/{name}")
    return lines


def test_policies_give_the_same_answers(oracle, shared_fake):
    assert transcript(shared_fake) == transcript(oracle)


FLAWED_POLICIES = {
    "an unknown function": checks("object.isFine()"),
    "no bool": checks("object.data"),
    "params without a kind": checks("params.a == 1"),
    "an unknown field of the request": checks("request.user == ''"),
    "a variable used too early": checks("true", variables=named(a="variables.b", b="1")),
    "a variable of another type": checks("variables.a == ''", variables=named(a="1")),
    "a variable in a condition": checks(
        "true", variables=named(a="true"), matchConditions=named(c="variables.a")
    ),
    "the authorizer in a message": says("authorizer.path('/').check('get').reason()"),
    "an annotation that is a number": {"auditAnnotations": [{"key": "k", "valueExpression": "1"}]},
    "a constant that fails": checks("int('x') == 1"),
}


@pytest.mark.parametrize("flaw", FLAWED_POLICIES)
def test_an_expression_is_refused_in_the_same_words(oracle, shared_fake, flaw):
    spec = {"matchConstraints": {"resourceRules": [rule()]}} | FLAWED_POLICIES[flaw]
    policy = manifest("ValidatingAdmissionPolicy", "flawed", VERSION, spec=spec)
    theirs, ours = (causes(c.send("POST", POLICIES + DRY, policy)) for c in (oracle, shared_fake))
    assert ours == theirs != []


SCOPE = {"matchConstraints": {"resourceRules": [rule()]}}
BOUND = {"policyName": "p", "validationActions": ["Deny"]}
MISTAKES = [
    (POLICIES, {}),
    (POLICIES, checks("true", matchConstraints={"matchPolicy": "Near"}, failurePolicy="Never")),
    (POLICIES, SCOPE | checks(" ", paramKind={}, variables=named(**{"a-b": "1", "c": ""}))),
    (POLICIES, SCOPE | {"validations": [{"expression": "true", "message": "a\nb", "reason": "X"}]}),
    (POLICIES, SCOPE | {"auditAnnotations": [{"key": "a/b", "valueExpression": ""}]}),
    (BINDINGS, {}),
    (BINDINGS, {"policyName": "P", "validationActions": ["Deny", "Warn", "Log"]}),
    (BINDINGS, BOUND | {"paramRef": {}}),
    (BINDINGS, BOUND | params("Ask", name="a", selector={})),
]


@pytest.mark.parametrize(("path", "spec"), MISTAKES)
def test_a_mistake_is_found_in_the_same_fields(oracle, shared_fake, path, spec):
    thing = {"metadata": {"name": "mistaken"}, "spec": spec}
    theirs, ours = (
        [cause.split(": ")[:2] for cause in causes(client.send("POST", path + DRY, thing))]
        for client in (oracle, shared_fake)
    )
    assert ours == theirs != []
