"""Each case talks to a real apiserver and to the fake. Their answers must be the same."""

import pytest

from differential import CASES, compare
from harness import real
from lib.cluster import real_cluster
from lib.releases import RELEASES


pytestmark = pytest.mark.xdist_group("oracle")


@pytest.mark.parametrize("conversation", CASES, ids=lambda function: function.__name__)
def test_answers_are_the_real_ones(oracle, shared_fake, conversation):
    assert not compare(conversation, oracle, shared_fake)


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
