"""What 1.35 to 1.37 changed for common kinds. No real server of those is there to compare with, so
each case shows the release before the change and the one that made it."""

from collections.abc import Callable
from typing import Any

import pytest

from harness import DEFINITIONS, NODES, PODS, binding, container, definition, manifest, node, pod
from lib.client import Client, Json

Case = Callable[[Client], object]
CASES: list[Any] = []
SERVICES = "/api/v1/namespaces/default/services"
JOBS = "/apis/batch/v1/namespaces/default/jobs"
ZONE = "topology.kubernetes.io/zone"


def changed_in(minor: int, before: object, after: object) -> Callable[[Case], None]:
    return lambda case: CASES.append(pytest.param(case, minor, before, after, id=case.__name__))


def created(client: Client, **spec: Any) -> int:
    return client.send("POST", f"{PODS}?dryRun=All", pod("p", **spec)).code


def bound(client: Client) -> Json:
    client.call("POST", NODES, node("a", labels={ZONE: "z", "other": "x"}))
    client.call("POST", PODS, pod("p", metadata={"labels": {"own": "y"}}))
    client.call("PATCH", f"{PODS}/p/status", {"status": {"nominatedNodeName": "a"}})
    client.call("POST", f"{PODS}/p/binding", binding("p", "a"))
    return client.get(f"{PODS}/p")


@changed_in(35, ("a", {"own": "y"}), (None, {"own": "y", ZONE: "z"}))
def a_bind_ends_the_nomination_and_copies_the_zone(client: Client) -> object:
    result = bound(client)
    return result["status"].get("nominatedNodeName"), result["metadata"]["labels"]


@changed_in(35, [422, 422], [201, 422])
def a_toleration_compares_numbers(client: Client) -> object:
    tolerations = ({"key": "k", "operator": "Gt", "value": value} for value in ("5", "five"))
    return [created(client, tolerations=[toleration]) for toleration in tolerations]


def service(name: str, **spec: Any) -> Json:
    return dict(manifest("Service", name, spec={"ports": [{"port": 80}], **spec}))


@changed_in(36, 422, 201)
def a_service_s_name_starts_with_a_digit(client: Client) -> object:
    return client.send("POST", SERVICES, service("1st")).code


@changed_in(36, False, True)
def external_addresses_are_warned_of(client: Client) -> object:
    answer = client.send("POST", SERVICES, service("s", externalIPs=["192.0.2.1"]))
    return "deprecated" in answer.headers.get("Warning", "")


@changed_in(36, [422, 422, 422], [200, 422, 200])
def a_suspended_job_s_resources_change(client: Client) -> object:
    def change(**members: Any) -> int:
        template = {"spec": {"containers": [container(**members)]}}
        return client.send("PATCH", f"{JOBS}/j", {"spec": {"template": template}}).code

    template = {"spec": {"restartPolicy": "Never", "containers": [container("1")]}}
    spec = {"suspend": True, "template": template}
    client.call("POST", JOBS, manifest("Job", "j", "batch/v1", spec=spec))
    codes = [change(cpu="2"), change(cpu="2", image="other")]
    stopped = [{"type": "Suspended", "status": "True"}]
    status = {"startTime": "2025-01-01T00:00:00Z", "conditions": stopped}
    client.call("PATCH", f"{JOBS}/j/status", {"status": status})
    return [*codes, change(cpu="3")]


@changed_in(36, "2", "3")
def a_whole_pod_is_resized(client: Client) -> object:
    client.call("POST", PODS, pod("p", resources={"requests": {"cpu": "2"}}))
    patch = {"spec": {"resources": {"requests": {"cpu": "3"}}}}
    return client.call("PATCH", f"{PODS}/p/resize", patch)["spec"]["resources"]["requests"]["cpu"]


@changed_in(36, [201, 201], [201, 422])
def a_pod_names_its_group(client: Client) -> object:
    return [created(client, schedulingGroup={"podGroupName": name}) for name in ("g", "G!")]


@changed_in(36, (404, False), (201, True))
def mutating_policies_are_served_but_not_run(client: Client) -> object:
    version = "admissionregistration.k8s.io/v1"
    policy = manifest("MutatingAdmissionPolicy", "p", version)
    answer = client.send("POST", f"/apis/{version}/mutatingadmissionpolicies", policy)
    return answer.code, "CEL" in answer.headers.get("Warning", "")


@changed_in(37, {"partition": 0}, {"partition": 0, "maxUnavailable": 1})
def a_stateful_set_loses_one_pod_at_a_time(client: Client) -> object:
    labels = {"app": "a"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container("1")]}}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    path = "/apis/apps/v1/namespaces/default/statefulsets"
    made = client.call("POST", path, manifest("StatefulSet", "s", "apps/v1", spec=spec))
    return made["spec"]["updateStrategy"]["rollingUpdate"]


@changed_in(37, "BestEffort", "Burstable")
def empty_resources_of_a_pod_leave_its_class_to_the_containers(client: Client) -> object:
    return client.call("POST", PODS, pod("p", resources={}))["status"]["qosClass"]


@changed_in(37, [201, 201], [201, 422])
def an_empty_folder_has_a_mode(client: Client) -> object:
    volumes = ({"name": "v", "emptyDir": {"mode": mode}} for mode in (0o1777, 0o2000))
    return [created(client, volumes=[volume]) for volume in volumes]


@changed_in(37, 400, 200)
def slices_are_selected_by_pool(client: Client) -> object:
    path = "/apis/resource.k8s.io/v1/resourceslices?fieldSelector=spec.pool.name%3Dp"
    return client.send("GET", path).code


@changed_in(37, [], ["Namespaced", "v1(storage)", "example.com", "Thing", "", True])
def a_definition_has_columns(client: Client) -> object:
    client.call("POST", DEFINITIONS, definition("things", "Thing"))
    table = {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}
    [row] = client.send("GET", DEFINITIONS, headers=table).json["rows"]
    return [cell for cell in row["cells"][1:] if not str(cell).endswith("Z")]


@pytest.mark.parametrize(("case", "minor", "before", "after"), CASES)
def test_a_release_s_change(
    serve: Callable[..., Client], case: Case, minor: int, before: object, after: object
) -> None:
    assert case(serve("--api-version", f"1.{minor - 1}")) == before
    assert case(serve("--api-version", f"1.{minor}")) == after


def test_the_usual_server_keeps_newer_fields_and_kinds_but_advertises_none(fake: Client) -> None:
    newer = {
        "workloadRef": {"name": "w", "podGroup": "g"},
        "schedulingGroup": {"podGroupName": "g"},
    }
    made = fake.call("POST", f"{PODS}?fieldValidation=Strict", pod("p", **newer))
    assert newer.items() <= made["spec"].items()
    assert fake.get("/apis/scheduling.k8s.io/v1beta1/podgroups")["items"] == []
    assert len(fake.get("/apis/scheduling.k8s.io")["versions"]) == 1
    assert "workloadRef" not in str(fake.get("/openapi/v3/api/v1"))
