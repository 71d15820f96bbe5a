"""Rules and policies that come from a tape, and those that are loaded."""

import json
from pathlib import Path

from cel import Kind, causes, record
from harness import MAPS, configmap, kubetape, make_tape, manifest

INT = {"type": "integer"}
ADMISSION = "admissionregistration.k8s.io/v1"


def warnings(answer):
    assert answer.code < 300, answer.body
    return answer.headers.get_all("Warning", [])


def test_a_rule_that_cannot_be_compiled_is_named_and_the_others_run(start):
    spec = record(["self.n.isPrime()", "self.n < 10"], n=INT, other=INT)
    definition = Kind(None, "dials").definition(record(spec=spec))
    recorded = manifest("Dials", "it", "cel.example.com/v1", spec={"n": 11})
    recorded["metadata"]["namespace"] = "default"
    tape = make_tape(Path("t.tape"), [definition, recorded])
    kind = Kind(start("replay", tape, "--paused", "--api-version", "1.29").client(), "dials")

    [warning] = warnings(kind.create("new", spec={"n": 1}))
    assert "did not check a rule of spec" in warning and "'isPrime'" in warning
    too_large = ['spec: Invalid value: "object": failed rule: self.n < 10']
    assert causes(kind.create("large", spec={"n": 12})) == too_large
    assert causes(kind.patch({"spec": {"other": 1}})) == []
    assert causes(kind.patch({"spec": {"n": 12}}, name="new")) == too_large
    kind.client.call("PATCH", kind.address, {"metadata": {"labels": {"a": "b"}}})

    Path("dials.json").write_text(json.dumps(definition))
    refusal = kubetape("serve", "--load", "dials.json", "--", "true", code=2).stderr
    assert "undeclared reference to 'isPrime'" in refusal


def test_a_tape_s_binding_only_warns(start):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["*"]}
    spec = {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false"}]}
    policy = manifest("ValidatingAdmissionPolicy", "p", ADMISSION, spec=spec)
    actions = {"policyName": "p", "validationActions": ["Deny"]}
    recorded, own = (
        manifest("ValidatingAdmissionPolicyBinding", name, ADMISSION, spec=actions) for name in "ab"
    )
    client = start("replay", make_tape(Path("t.tape"), [policy, recorded]), "--paused").client()

    [warning] = warnings(client.send("POST", MAPS, configmap("first")))
    assert "does not enforce the recorded" in warning and "failed expression: false" in warning
    client.call("POST", f"/apis/{ADMISSION}/validatingadmissionpolicybindings", own)
    assert "binding 'b' denied" in client.send("POST", MAPS, configmap("second")).json["message"]
