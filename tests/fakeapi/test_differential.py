"""Each case talks to a real apiserver and to the fake. Their answers must be the same."""

import functools

import pytest

from differential import CASES, Transcript, contrast, converse
from differential.differences import DIFFERENCES
from harness import ROOT, Running, kubetape, manifest, real
from lib.client import wait_for
from lib.cluster import real_cluster
from lib.releases import RELEASES

pytestmark = pytest.mark.xdist_group("oracle")


@pytest.fixture(scope="module")
def real_answers(oracle):
    return functools.cache(lambda conversation: converse(conversation, oracle))


@pytest.fixture(scope="module")
def shared_proxy(oracle, tmp_path_factory):
    """--save turns its mirror on, so that every answer is also read and waited for."""
    folder = tmp_path_factory.mktemp("proxy") / "run"
    words = ["--kubeconfig-out", folder / "kubeconfig", "--save", folder / "run.tape"]
    running = Running(folder, "proxy", "--kubeconfig", oracle.kubeconfig, *words)
    yield running.client()
    running.stop()
    kubetape("tape", "verify", folder / "run.tape")


@pytest.mark.parametrize("conversation", CASES, ids=lambda function: function.__name__)
def test_answers_are_the_real_ones(real_answers, shared_fake, conversation):
    assert not contrast(real_answers(conversation), converse(conversation, shared_fake))


@pytest.mark.parametrize("conversation", CASES, ids=lambda function: function.__name__)
def test_the_proxy_changes_no_answer(real_answers, shared_proxy, conversation):
    expected = real_answers(conversation)
    if conversation.__name__ == "tokens":
        # Its last request bears a token that the cluster issued. The proxy takes only its own.
        assert expected[-1] == "200"
        expected = [*expected[:-1], "401"]
    assert not contrast(expected, converse(conversation, shared_proxy, "-again"))


def test_a_new_cluster_has_the_same_service(oracle, shared_fake):
    theirs, ours = (
        client.get("/api/v1/namespaces/default/services/kubernetes")
        for client in (oracle, shared_fake)
    )
    theirs["spec"]["ports"][0]["targetPort"] = 443
    assert (ours["metadata"]["labels"], ours["spec"]) == (
        theirs["metadata"]["labels"],
        theirs["spec"],
    )


@pytest.mark.parametrize("path", ["/healthz", "/livez", "/readyz", "/readyz/etcd", "/livez/no"])
def test_health(oracle, shared_fake, path):
    theirs, ours = (client.send("GET", path) for client in (oracle, shared_fake))
    assert (ours.code, ours.body) == (theirs.code, theirs.body)


def aggregated(client, root):
    accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
    return {
        (name, order, version["version"], resource["resource"]): resource
        for group in client.send("GET", root, headers={"Accept": accept}).json["items"]
        if not (name := group["metadata"].get("name", "")).endswith("example.com")
        for order, version in enumerate(group["versions"])
        for resource in version["resources"]
    }


@pytest.mark.parametrize("root", ["/api", "/apis"])
def test_aggregated_discovery(oracle, fake, root):
    assert aggregated(fake, root) == aggregated(oracle, root) != {}


def outline(schema):
    """What clients act on. The types that JSON holds as they come are all alike."""
    target = (schema.get("allOf") or [schema])[0].get("$ref", "")
    is_free = (
        target.endswith(("RawExtension", "FieldsV1", ".JSON")) or "JSONSchemaPropsOr" in target
    )
    told = {"$ref": "" if is_free or target.endswith("SubresourceStatus") else target}
    for key, value in schema.items():
        if key == "properties":
            own = value.keys() - {"apiVersion", "kind"}
            told[key] = {name: outline(value[name]) for name in own}
        elif key in ("items", "additionalProperties"):
            told[key] = outline(value)
        elif key in ("type", "format", "required", "enum") or "-list-" in key or "-patch-" in key:
            told[key] = value
    return told


def test_openapi_describes_the_same_types(oracle, fake):
    compared = set()
    for path in fake.get("/openapi/v3")["paths"]:
        theirs, ours = (
            client.get(f"/openapi/v3/{path}")["components"]["schemas"] for client in (oracle, fake)
        )
        assert not {name for name in theirs if name.startswith("io.k8s.api.")} - ours.keys()
        for name in theirs.keys() & ours.keys():
            assert outline(ours[name]) == outline(theirs[name]), name
            compared.add(name)
    assert len(compared) > 500


def test_the_listed_differences_are_those_tested():
    rows = (ROOT / "docs/reference/differences.md").read_text().splitlines()
    assert [row.split("|")[1].strip() for row in rows if row.startswith("|")][2:] == [*DIFFERENCES]


@pytest.mark.parametrize("what", DIFFERENCES)
def test_a_listed_difference_is_one(oracle, shared_fake, what):
    probe, *expected = DIFFERENCES[what]
    namespace = probe.__name__.replace("_", "-")
    assert [probe(Transcript(client, namespace)) for client in (oracle, shared_fake)] == expected


def discovery(client):
    groups = client.get("/apis")["groups"]
    documents = {
        "/apis": [(group["name"], group["preferredVersion"], group["versions"]) for group in groups]
    }
    versions = [version["groupVersion"] for group in groups for version in group["versions"]]
    for path in ["/api/v1", *(f"/apis/{version}" for version in versions)]:
        documents[path] = sorted(client.get(path)["resources"], key=lambda entry: entry["name"])
    return documents, client.get("/version")["gitVersion"]


@pytest.mark.parametrize("release", ["1.9.8", "1.18.8", "1.34.3"])
def test_discovery_is_that_of_the_release(serve, tmp_path, release):
    real(release, "kube-apiserver")
    with real_cluster(release, tmp_path) as cluster:
        theirs = discovery(cluster)
    assert discovery(serve("--api-version", release)) == theirs
    if release == RELEASES[-1]:
        assert discovery(serve()) == theirs


def test_a_definition_of_v1beta1_is_served_and_converted(serve, tmp_path):
    definitions = "/apis/apiextensions.k8s.io/{}/customresourcedefinitions"
    schema = {"type": "object", "properties": {"size": {"type": "integer", "maximum": 3}}}
    spec = {
        "group": "example.com",
        "version": "v1",
        "names": {"kind": "Gadget", "plural": "gadgets"},
        "validation": {"openAPIV3Schema": schema},
        "subresources": {"status": {}},
        "additionalPrinterColumns": [{"name": "Size", "type": "integer", "JSONPath": ".size"}],
    }
    beta = "apiextensions.k8s.io/v1beta1"
    gadgets = "/apis/example.com/v1/namespaces/default/gadgets"

    def probe(client):
        made = manifest("CustomResourceDefinition", "gadgets.example.com", beta, spec=spec)
        client.call("POST", definitions.format("v1beta1"), made)
        wait_for("gadgets", lambda: client.send("GET", gadgets).code == 200)
        small, big = (manifest("Gadget", f"g{n}", "example.com/v1", size=n, x=1) for n in (1, 4))
        return (
            [client.get(definitions.format(v))["items"][0]["spec"] for v in ("v1beta1", "v1")],
            client.call("POST", gadgets, small)["x"],
            client.send("POST", gadgets, big).code,
        )

    real("1.18.8", "kube-apiserver")
    with real_cluster("1.18.8", tmp_path) as cluster:
        assert probe(serve("--api-version", "1.18")) == probe(cluster)
