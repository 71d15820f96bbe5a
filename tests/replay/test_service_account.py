"""Users under `serve` and `test`: a subject that runs as a service account, the tokens that it
asks for, and client certificates."""

import json
import sys
from pathlib import Path

import pytest

from harness import MAPS, NODES, PODS, ROOT, SCHEDULER, kubetape, manifest
from live import CONTROL
from stand_in import issue_certificate, make_credentials, with_certificate

RBAC = "rbac.authorization.k8s.io/v1"
WHO = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
CLIENT = f"""
import os, sys
sys.path.insert(0, {str(ROOT / "tools")!r})
from pathlib import Path
from lib.client import Client
client = Client(Path(os.environ["KUBECONFIG"]))
"""


def account(*roles):
    """The options that make the subject default/robot, bound to these cluster roles."""
    subjects = [{"kind": "ServiceAccount", "name": "robot", "namespace": "default"}]
    things = [manifest("ServiceAccount", "robot")]
    for number, role in enumerate(roles):
        reference = {"kind": "ClusterRole", "name": role}
        things.append(
            manifest("ClusterRoleBinding", f"b{number}", RBAC, roleRef=reference, subjects=subjects)
        )
    Path("rbac.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": things}))
    return ["--load", "rbac.json", "--service-account", "default/robot"]


def test_a_missing_permission_is_refused_and_told_once():
    code = f"print([client.send('GET', p).code for p in {[PODS, NODES, NODES]}])"
    run = kubetape("serve", *account("view"), "--", sys.executable, "-c", CLIENT + code)
    assert run.stdout == "[200, 403, 403]\n"
    assert run.stderr.count('the subject may not list resource "nodes"') == 1


def test_the_token_of_kubeconfig_out_may_still_do_anything(start):
    client = start("serve", *account(), "--", "sleep", "600").client()
    assert client.send("GET", NODES).code == 200


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--service-account", "robot", "--", "true"], "needs its namespace"),
        (["--service-account", "default/typo", "--", "true"], "no ServiceAccount default/typo"),
        (["--service-account", "default/robot"], "needs a COMMAND"),
        (["--client-ca", "/dev/null"], "is empty"),
    ],
)
def test_mistakes(words, complaint):
    run = kubetape("serve", *words, code=None)
    assert run.returncode and complaint in run.stderr


def test_a_scenario_passes_only_with_the_rights_that_it_needs():
    words = ["test", "scheduler/missed-delete", "--json"]
    kubetape(*words, *account("system:kube-scheduler", "system:volume-scheduler"), "--", SCHEDULER)
    run = kubetape(*words, *account("view"), "--patience", "0.1", "--", SCHEDULER, code=3)
    assert 'its service account may not list resource \\"nodes\\"' in run.stdout


def test_a_token_that_the_subject_asks_for_is_the_subjects():
    code = """
token = client.call("POST", "/api/v1/namespaces/default/serviceaccounts/robot/token", {})
client.headers["Authorization"] = "Bearer " + token["status"]["token"]
print(client.send("GET", "/api/v1/nodes").code)
"""
    run = kubetape("serve", *account("edit"), "--", sys.executable, "-c", CLIENT + code)
    assert run.stdout == "403\n"
    assert 'the subject may not list resource "nodes"' in run.stderr


def test_client_certificates(serve, tmp_path):
    make_credentials(tmp_path)
    client = serve("--client-ca", tmp_path / "clients.crt")
    carol = with_certificate(client, issue_certificate(tmp_path, "carol", "/CN=carol/O=team"))
    user = carol.call("POST", WHO, {})["status"]["userInfo"]
    assert (user["username"], user["groups"]) == ("carol", ["team", "system:authenticated"])
    assert carol.send("GET", MAPS).code == 403
    path = "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication"
    assert client.get(path)["data"] == {"client-ca-file": (tmp_path / "clients.crt").read_text()}
    for stem in (None, tmp_path / "apiserver"):
        assert with_certificate(client, stem).send("GET", "/healthz").code == 401


def test_roles_that_aggregate_each_other(fake):
    path = f"/apis/{RBAC}/clusterroles"
    for name, other in ("ab", "ba"):
        selectors = {"clusterRoleSelectors": [{"matchLabels": {"is": other}}]}
        labels = {"is": name, "rbac.authorization.k8s.io/aggregate-to-view": "true"}
        role = manifest("ClusterRole", name, RBAC, metadata={"labels": labels})
        fake.call("POST", path, role | {"aggregationRule": selectors})
    rules = [{"verbs": ["list"], "apiGroups": [""], "resources": ["nodes"]}]
    fake.call(
        "POST",
        path,
        manifest("ClusterRole", "c", RBAC, metadata={"labels": {"is": "b"}}, rules=rules),
    )
    binding = manifest("ClusterRoleBinding", "b", RBAC, subjects=[{"kind": "User", "name": "u"}])
    fake.call(
        "POST",
        f"{path[:-1]}bindings",
        binding | {"roleRef": {"kind": "ClusterRole", "name": "admin"}},
    )
    codes = [fake.send(m, NODES, headers={"Impersonate-User": "u"}).code for m in ("GET", "DELETE")]
    assert codes == [200, 403]


def test_permissions_follow_each_change_to_a_binding_or_an_aggregated_role(serve):
    fake = serve("--history", "5")

    def allowed():
        codes = {u: fake.send("GET", NODES, None, {"Impersonate-User": u}).code for u in "uv"}
        return [user for user, code in codes.items() if code == 200]

    def subjects(name):
        return {"subjects": [{"kind": "User", "name": name}]}

    roles, bindings = f"/apis/{RBAC}/clusterroles", f"/apis/{RBAC}/clusterrolebindings"
    view = {"kind": "ClusterRole", "name": "view"}
    fake.call(
        "POST", bindings, manifest("ClusterRoleBinding", "b", RBAC, roleRef=view) | subjects("u")
    )
    assert allowed() == []
    labels = {"rbac.authorization.k8s.io/aggregate-to-view": "true"}
    rules = [{"verbs": ["list"], "apiGroups": [""], "resources": ["nodes"]}]
    role = manifest("ClusterRole", "r", RBAC, metadata={"labels": labels}, rules=rules)
    fake.call("POST", roles, role)
    assert allowed() == ["u"]
    fake.call("PATCH", f"{bindings}/b", subjects("v"))
    assert allowed() == ["v"]
    fake.call("PUT", f"{CONTROL}/snapshots/bound")
    for path in (f"{roles}/r", f"{bindings}/b"):
        fake.call("DELETE", path)
        assert allowed() == []
        fake.call("POST", f"{CONTROL}/reset", {"snapshot": "bound"})
        assert allowed() == ["v"]
    fake.call("PATCH", f"{bindings}/b", subjects("u"))
    for number in range(10):  # until the history has lost that change
        fake.call("POST", MAPS, manifest("ConfigMap", f"c{number}"))
    assert allowed() == ["u"]
