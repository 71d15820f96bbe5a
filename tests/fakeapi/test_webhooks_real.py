"""Each case gives the same webhooks to a real apiserver and to the fake. Their answers must be the
same, and so must the reviews that they send."""

import json
import threading

import pytest

from differential.transcript import (
    APPLY,
    JSON_PATCH,
    METADATA,
    Transcript,
    contrast,
    merged,
    steady,
)
from harness import binding, configmap, manifest, pod
from lib.client import Client
from lib.cluster import reserved_port
from webhook import (
    Raw,
    allow,
    bells,
    certify,
    configuration,
    configurations,
    convert_bells,
    deny,
    labelling,
    patched,
    rule,
    serving,
    setting,
)

pytestmark = pytest.mark.xdist_group("oracle")
MAP = configmap("m") | {"data": {"a": "1"}}
POD = pod("p")
NOT_STORED = ("Binding", "Scale", "TokenRequest", "LocalSubjectAccessReview")
CASES = []


def case(function):
    CASES.append(function)


def comparable(review):
    """Without the user, and the managedFields that the fake gives only to what is stored."""
    request = review["request"] | {"userInfo": None}
    for key in ("object", "oldObject"):
        if request[key] and request["kind"]["kind"] in NOT_STORED:
            request[key] = merged(request[key], {"metadata": {"managedFields": None}})
    return review | {"request": request}


class Conversation(Transcript):
    """It also notes every warning, and the admission reviews that each request has caused."""

    def __init__(self, client, namespace, hooks):
        self.hooks, self.installed = hooks, []
        super().__init__(client, namespace)

    def __call__(self, method, path, body=None, headers=None, words=True):
        if isinstance(body, dict) and body.get("metadata", {}).get("namespace") == "default":
            body = merged(body, {"metadata": {"namespace": self.namespace}})
        self.hooks.calls.clear()
        answer = self.client.send(method, path, body, headers)
        told = (
            answer.json
            if words
            else (answer.json["message"].split(": ")[:2], answer.json.get("reason"))
        )
        warnings = sorted(answer.headers.get_all("Warning", []))
        self.lines.append((method, path, answer.code, steady(told), warnings))
        reviews = [(name, comparable(review)) for name, review in self.hooks.calls]
        # Validating webhooks are called all at once.
        reviews.sort(key=lambda call: call[0] if call[0].startswith("v") else "")
        self.lines.append(steady(list(map(list, reviews))))
        return answer.json

    def install(self, kind, *hooks, name=""):
        """They are for our namespace. A last one shows when the real server has read them."""
        name = f"{self.namespace}-{name or kind.lower()}"
        ours = {"matchLabels": {"kubernetes.io/metadata.name": self.namespace}}
        probe = self.hooks.hook(
            "probe", allow, rule("podtemplates"), objectSelector={"matchLabels": {"probe": name}}
        )
        probe["clientConfig"] = self.hooks.add("", deny(message="ready"))
        made = configuration(kind, name, probe, *({"namespaceSelector": ours} | h for h in hooks))
        self.client.call("POST", configurations(kind), made)
        self.installed.append(f"{configurations(kind)}/{name}")
        template = manifest(
            "PodTemplate",
            "probe",
            metadata={"labels": {"probe": name}},
            template={"spec": POD["spec"]},
        )
        self.when(template, lambda answer: b"ready" in answer.body)

    def both(self, *rules, mutate=allow, **more):
        self.install("Mutating", self.hooks.hook("mutate", mutate, *rules, **more))
        self.install("Validating", self.hooks.hook("validate", allow, *rules, **more))

    def by_name(self, kind, behaviours, words=True, **more):
        """Creates a ConfigMap for each behaviour, which is the one that judges it."""
        hook = self.hooks.hook("v", lambda r: behaviours[int(r["name"])](r), **more)
        self.install(kind, hook)
        for number in range(len(behaviours)):
            self.create(configmap(str(number)), words=words)

    def bells(self, behaviour=convert_bells, review="v1", edit=lambda *_: None):
        """Returns a function that makes a Bell. How often the webhook is called is not compared."""
        made = bells(self.hooks.add("", behaviour), review)
        edit(*made["spec"]["versions"])
        group = self.define(made).partition("/")[0]
        del self.lines[-2:]
        self.installed.append(
            f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/bells.{group}"
        )
        return lambda version, name="b", **spec: manifest(
            "Bell", name, f"{group}/{version}", spec=spec
        )


@case
def every_verb(ask):
    ask.both(mutate=lambda r: labelling(r["operation"])(r) if r["object"] else allow(r))
    made = ask.create(MAP, "?fieldManager=maker&fieldValidation=Strict")
    ask.create(MAP)
    ask("PUT", ask.address(MAP), made | {"data": {"a": "2"}})
    ask("PUT", ask.address(MAP), made)
    ask.patch(MAP, {"data": {"b": "1"}}, "?fieldManager=patcher")
    ask.patch(MAP, [{"op": "remove", "path": "/data/b"}], headers=JSON_PATCH)
    ask.patch(MAP, {})
    ask.patch(configmap("none"), {})
    ask.apply("applier", configmap("n"))
    ask.apply("applier", configmap("n") | {"data": {"a": "1"}})
    ask("DELETE", ask.address(MAP), {"preconditions": {"uid": "other"}})
    ask("DELETE", ask.address(MAP) + "?propagationPolicy=Background")
    ask("DELETE", ask.address(MAP))
    ask("DELETE", ask.collection(MAP), {"gracePeriodSeconds": 3})


@case
def dry_runs(ask):
    ask.both(mutate=allow, sideEffects="NoneOnDryRun")
    ask.create(MAP, "?dryRun=All")
    ask.create(MAP)
    ask.patch(MAP, {"data": {"b": "1"}}, "?dryRun=All")
    ask("DELETE", ask.address(MAP), {"dryRun": ["All"]})
    ask("GET", ask.address(MAP))


@case
def a_pod_between_the_built_in_plugins_and_its_rules(ask):
    added = {
        "name": "side",
        "image": "proxy",
        "resources": {"requests": {"memory": "1024Mi"}},
        "x": 1,
    }
    ask.both(rule("pods", "CREATE"), mutate=setting("/spec/containers/-", added))
    ask.create(POD)
    ask.create(pod("q", priorityClassName="none"))


@case
def a_webhook_names_an_object(ask):
    ask.both(rule("configmaps", "CREATE,UPDATE"), mutate=setting("/metadata/name", "named"))
    ask("POST", ask.collection(MAP), {"metadata": {"generateName": "m-"}})
    ask.create(MAP)


@case
def a_webhook_cannot_move_an_object(ask):
    ask.create(MAP)
    ask.install("Mutating", ask.hooks.hook("m", setting("/metadata/namespace", "default")))
    ask.create(configmap("n"))
    ask.patch(MAP, {"data": {"a": "2"}})


@case
def subresources(ask):
    ask.create(POD)
    ask.create(pod("q"))
    ask.both(rule("pods/*,bindings", "CREATE,UPDATE"))
    ask.patch(POD, {"status": {"message": "m"}, "spec": {"priority": 5}}, "/status")
    ask("POST", ask.address(POD) + "/binding", binding("p", "a"))
    ask("POST", ask.path("bindings"), binding("q", "a"))
    ask("POST", ask.address(POD) + "/eviction", manifest("Eviction", "p", "policy/v1"))


@case
def a_binding_is_changed_and_an_eviction_denied(ask):
    ask.create(POD)
    ask.install("Mutating", ask.hooks.hook("m", setting("/target/name", "b"), rule("pods/binding")))
    ask.install("Validating", ask.hooks.hook("v", deny(code=429), rule("pods/eviction")))
    ask("POST", ask.address(POD) + "/binding", binding("p", "a"))
    ask("POST", ask.address(POD) + "/eviction", manifest("Eviction", "p", "policy/v1"))
    ask("GET", ask.address(POD))


@case
def deleting_a_running_pod(ask):
    ask.create(pod("p", on="a"))
    ask.both(rule("pods", "DELETE"))
    ask("DELETE", ask.address(POD))
    ask("DELETE", ask.address(POD))
    ask("DELETE", ask.address(POD) + "?gracePeriodSeconds=5")


@case
def deletions_that_take_steps(ask):
    ask.create(configmap("m", finalizers=["example.com/f"]))
    ask.both(rule("configmaps,namespaces,namespaces/finalize", "UPDATE,DELETE"))
    ask("DELETE", ask.address(MAP))
    ask.patch(MAP, {"metadata": {"finalizers": None}})
    own = f"/api/v1/namespaces/{ask.namespace}"
    ask("DELETE", own, {"preconditions": {"uid": ask.client.get(own)["metadata"]["uid"]}})


@case
def a_collection_is_deleted_up_to_a_refusal(ask):
    for name in "abc":
        ask.create(configmap(name))
    ask.install(
        "Validating",
        ask.hooks.hook("v", lambda r: {"allowed": r["oldObject"]["metadata"]["name"] != "b"}),
    )
    ask("DELETE", ask.collection(MAP))
    ask("GET", ask.collection(MAP))


@case
def an_update_that_creates(ask):
    lease = manifest("Lease", "l", "coordination.k8s.io/v1", spec={})
    ask.both(rule("leases"), mutate=labelling("seen"))
    ask("PUT", ask.address(lease) + "?fieldManager=putter", lease)


@case
def what_is_invalid_meets_no_validating_webhook(ask):
    ask.both(mutate=lambda r: setting("/data", {"a b" if r["name"] == "spoiled" else "a": ""})(r))
    for thing in (configmap("spoiled"), configmap("mended") | {"data": {"a b": ""}}):
        ask.client.send(
            "POST", ask.collection(MAP), {**thing, "metadata": {"name": thing["metadata"]["name"]}}
        )
    ask.lines.append(ask.hooks.names()[-3:])


@case
def scale(ask):
    template = {"metadata": {"labels": {"a": "b"}}, "spec": POD["spec"]}
    spec = {"selector": {"matchLabels": {"a": "b"}}, "template": template}
    made = manifest("Deployment", "d", "apps/v1", spec=spec)
    ask.create(made)
    ask.both(rule("deployments/scale"), mutate=setting("/spec/replicas", 3))
    ask.patch(made, {"spec": {"replicas": 9}}, "/scale")
    ask("PUT", ask.address(made) + "/scale", manifest("Scale", "d", "autoscaling/v1"))
    ask.apply("scaler", made | {"spec": {"replicas": 2}}, force=True)
    wanted = manifest("Scale", "d", "autoscaling/v1", spec={"replicas": 4})
    ask("PATCH", ask.address(made) + "/scale?fieldManager=scaler&force=true", wanted, APPLY)


@case
def connections(ask):
    ask.create(POD)
    ask.install("Mutating", ask.hooks.hook("m", allow, rule("pods/*", "CONNECT")))
    ask.install("Validating", ask.hooks.hook("v", deny(code=403), rule("pods/*", "CONNECT")))
    ask("POST", ask.address(POD) + "/exec?command=ls&command=-l&container=main&stdout=true")
    ask("GET", ask.address(POD) + "/attach?stdin=1&tty=false")
    ask("POST", ask.address(POD) + "/portforward?ports=80,81")
    ask("GET", ask.address(POD) + "/proxy/a/b")


@case
def reviews_and_tokens(ask):
    account = manifest("ServiceAccount", "a")
    ask.create(account)
    rules = rule("serviceaccounts/token"), rule("localsubjectaccessreviews")
    ask.install("Validating", ask.hooks.hook("v", deny(), *rules))
    ask("POST", ask.address(account) + "/token", {"spec": {"audiences": ["x"]}})
    spec = {"user": "u", "resourceAttributes": {"namespace": ask.namespace, "verb": "get"}}
    ask(
        "POST",
        ask.path("localsubjectaccessreviews", "/apis/authorization.k8s.io/v1"),
        {"spec": spec},
    )


@case
def denials(ask):
    details = {"name": "n", "causes": [{"field": "data", "message": "odd"}], "retryAfterSeconds": 2}
    ask.by_name(
        "Validating",
        [
            deny(),
            deny(message='no "<way>"'),
            deny(reason="Because"),
            deny(code=200, status="Success", message="m"),
            deny(code=422, reason="Invalid", message="m", details=details),
            lambda _: {"allowed": False, "warnings": ["even so"]},
            lambda _: {"allowed": True, "warnings": ["a", "a", "", 'é "<b>" \\', "long " * 100]},
            lambda _: {},
        ],
    )


ODD_ANSWERS = [
    lambda _: Raw({}),
    lambda _: Raw({"response": {"allowed": True}}),
    lambda r: Raw({"response": {"uid": r["uid"], "allowed": True}}),
    lambda _: Raw(b"broken\n", 500),
    lambda _: Raw(b"404 page not found\n", 404),
    lambda _: {"allowed": True, "patchType": "JSONPatch"},
    lambda _: patched({"op": "add", "path": "/data", "value": {}}) | {"patchType": None},
    lambda _: patched(),
]


@case
def odd_answers_of_a_mutating_webhook(ask):
    ask.by_name("Mutating", ODD_ANSWERS)


@case
def odd_answers_of_a_validating_webhook(ask):
    ask.by_name("Validating", ODD_ANSWERS)


@case
def odd_answers_in_v1beta1(ask):
    ask.by_name("Mutating", ODD_ANSWERS, admissionReviewVersions=["v9", "v1beta1", "v1"])


@case
def odd_answers_are_ignored(ask):
    ask.by_name("Mutating", [*ODD_ANSWERS, deny()], failurePolicy="Ignore")


@case
def answers_that_cannot_be_read(ask):
    behaviours = [
        lambda _: Raw(b"{"),
        lambda _: {"allowed": "yes"},
        lambda _: {"allowed": True, "patchType": "JSONPatch", "patch": "e30="},
        lambda _: {"allowed": True, "patchType": "JSONPatch", "patch": "?"},
        lambda _: patched({"op": "add", "path": "/data", "value": {}}) | {"patchType": "Other"},
    ]
    ask.by_name("Mutating", behaviours, words=False)


@case
def patches_that_do_not_fit(ask):
    ask.create(MAP)
    behaviours = {
        "m": setting("/data", {}),
        "path": setting("/no/such", 1),
        "type": setting("/data", 1),
    }
    hook = ask.hooks.hook("m", lambda r: behaviours[r["name"]](r), failurePolicy="Ignore")
    ask.install("Mutating", hook)
    ask("DELETE", ask.address(MAP))
    for name in ("path", "type"):
        answer = ask.client.send("POST", ask.collection(MAP), {"metadata": {"name": name}})
        ask.lines.append((answer.code, answer.json["reason"]))


@case
def webhooks_that_cannot_be_reached(ask):
    released = threading.Event()
    with reserved_port() as port:
        hooks = {
            "slow": ask.hooks.hook(
                "slow", lambda r: released.wait(60) and allow(r), timeoutSeconds=1
            ),
            "closed": merged(
                ask.hooks.hook("closed", allow),
                {"clientConfig": {"url": f"https://127.0.0.1:{port}"}},
            ),
            "untrusted": merged(
                ask.hooks.hook("untrusted", allow), {"clientConfig": {"caBundle": None}}
            ),
        }
        ask.install(
            "Validating",
            *(h | {"objectSelector": {"matchLabels": {"to": n}}} for n, h in hooks.items()),
        )
        for name in hooks:
            message = ask.create(configmap(name, labels={"to": name}), words=False)["message"]
            ask.lines.append(
                [
                    word in message
                    for word in ("deadline exceeded", "connection refused", "certificate")
                ]
            )
    released.set()


@case
def selectors_and_rules(ask):
    def expression(operator, *values):
        return {"matchExpressions": [{"key": "k", "operator": operator, "values": values}]}

    hook = ask.hooks.hook
    ask.install(
        "Validating",
        hook("v-in", allow, objectSelector=expression("In", "a")),
        hook("v-not-in", allow, objectSelector=expression("NotIn", "a")),
        hook("v-exists", allow, objectSelector=expression("Exists")),
        hook("v-elsewhere", allow, namespaceSelector={"matchLabels": {"no": "such"}}),
        hook("v-cluster", allow, rule("configmaps") | {"scope": "Cluster"}),
        hook("v-namespaced", allow, rule("configmaps", "UPDATE") | {"scope": "Namespaced"}),
        hook("v-subresources", allow, rule("*/status")),
        hook("v-group", allow, rule("configmaps", group="apps")),
        hook("v-namespaces", allow, rule("namespaces,namespaces/status")),
    )
    ask.create(configmap("m", labels={"k": "a"}))
    ask.patch(MAP, {"metadata": {"labels": {"k": None}}})
    ask("DELETE", ask.address(MAP))
    ask("PATCH", f"/api/v1/namespaces/{ask.namespace}", {"metadata": {"labels": {"a": "b"}}})
    ask("PATCH", f"/api/v1/namespaces/{ask.namespace}/status", {})


@case
def match_conditions(ask):
    def when(name, *expressions, **more):
        conditions = [{"name": f"c{i}", "expression": e} for i, e in enumerate(expressions)]
        return ask.hooks.hook(name, allow, matchConditions=conditions, **more)

    ask.install(
        "Validating",
        when("v-named", "object.metadata.name == 'm'", "request.operation == 'CREATE'"),
        when("v-old", "oldObject != null && oldObject.data.a == '1'"),
        when("v-ignored", "object.data.none == 'x'", failurePolicy="Ignore"),
        when("v-false-wins", "object.data.none == 'x'", "request.resource.resource == 'pods'"),
        when("v-broken", "object.metadata.name == 'broken'", "object.data.a == '1'"),
        when("v-allowed", "authorizer.group('').resource('pods').check('get').allowed()"),
    )
    ask.create(MAP)
    ask.patch(MAP, {"data": {"a": "2"}})
    ask.create(configmap("broken"))
    made = configuration("Mutating", "c", when("typo", "objekt.a", "1 + 1", "params.a == 1"))
    causes = ask.client.send("POST", configurations("Mutating") + "?dryRun=All", made).json[
        "details"
    ]["causes"]
    ask.lines.append([cause["field"] for cause in causes])


@case
def order_and_reinvocation(ask):
    hook, again = ask.hooks.hook, {"reinvocationPolicy": "IfNeeded"}
    ask.install("Mutating", hook("c", labelling("c"), **again), hook("d", allow, **again), name="z")
    selected = {"objectSelector": {"matchLabels": {"a": "yes"}}}
    hooks = (
        hook("early", allow, **selected, **again),
        hook("a", labelling("a"), **again),
        hook("b", labelling("b"), **selected),
    )
    ask.install("Mutating", *hooks, name="a")
    ask.create(MAP)
    ask.patch(MAP, {"data": {"a": "2"}})


@case
def built_in_plugins_run_again(ask):
    hook = ask.hooks.hook(
        "m", setting("/spec/tolerations", []), rule("pods"), reinvocationPolicy="IfNeeded"
    )
    ask.install("Mutating", hook, name="again")
    ask.create(POD)


@case
def equivalent_versions(ask):
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "d"},
        "maxReplicas": 3,
    }
    made = manifest(
        "HorizontalPodAutoscaler",
        "h",
        "autoscaling/v1",
        spec=spec | {"targetCPUUtilizationPercentage": 50},
    )
    newer = rule("horizontalpodautoscalers", version="v2")
    hook = ask.hooks.hook
    ask.install(
        "Mutating",
        hook("m", setting("/spec/maxReplicas", 4), newer),
        hook("exact", deny(), newer, matchPolicy="Exact"),
    )
    ask.create(made)


@case
def a_webhook_changes_the_object_meanwhile(ask):
    other = Client(ask.client.kubeconfig)

    def meddle(request):
        if request["object"]["data"].get("a") != request["oldObject"]["data"].get("a"):
            other.call("PATCH", address, {"data": {f"seen-{request['object']['data']['a']}": "1"}})
        return allow(request)

    address = ask.address(MAP)
    ask.create(MAP)
    ask.install("Validating", ask.hooks.hook("v", meddle))
    patched_map = ask.patch(MAP, {"data": {"a": "2"}})
    ask("PUT", address, merged(patched_map, {"data": {"a": "3"}}))


@case
def a_webhook_takes_the_name_meanwhile(ask):
    other = Client(ask.client.kubeconfig)

    def forestall(request):
        if request["operation"] == "CREATE" and "data" in request["object"]:
            other.call("POST", collection, {"metadata": {"name": request["name"]}})
        return allow(request)

    collection = ask.collection(MAP)
    ask.install("Validating", ask.hooks.hook("v", forestall))
    ask.create(MAP)
    ask.apply("applier", configmap("n") | {"data": {"a": "1"}})


@case
def conversion_of_every_verb(ask):
    bell = ask.bells()
    old, new = bell("v1"), bell("v2", toneName="low", size=1)
    with ask.watching(ask.collection(new), 7), ask.watching(ask.collection(old), 7):
        ask.create(new, "?dryRun=All")
        made = ask.create(new)
        ask.create(bell("v1", "c", tone="high"))
        ask("GET", ask.address(old))
        ask("PUT", ask.address(new), merged(made, {"spec": {"toneName": "mid"}}))
        ask.patch(new, {})
        ask.patch(
            new, [{"op": "replace", "path": "/spec/toneName", "value": "deep"}], headers=JSON_PATCH
        )
        ask.patch(new, {"status": {"toneName": "rung"}}, "/status")
        ask.patch(new, {"spec": {"replicas": 2}}, "/scale")
        ask("GET", ask.collection(new))
        ask("GET", ask.collection(new) + "?limit=1", headers={"Accept": METADATA.format("List")})
        ask("DELETE", ask.address(new))
    ask.patch(bell("v2", "c"), {"metadata": {"finalizers": ["example.com/f"]}})
    ask("DELETE", ask.collection(new))
    ask("GET", ask.address(bell("v1", "c")))
    ask.patch(bell("v2", "c"), {"metadata": {"finalizers": None}})


@case
def conversion_and_field_selectors(ask):
    bell = ask.bells(review="v1beta1")
    low = ask.collection(bell("v2")) + "?fieldSelector=spec.toneName%3Dlow"
    with ask.watching(low, 3):
        ask.create(bell("v1", "a", tone="low"))
        ask.create(bell("v1", "b", tone="high"))
        ask.patch(bell("v1", "b"), {"spec": {"tone": "low"}})
        ask.patch(bell("v1", "a"), {"spec": {"tone": "high"}})
    ask("GET", low)
    with ask.client.watch(low) as watch:
        ask.lines.append(steady(next(watch)))
    ask("DELETE", low)
    ask("GET", ask.collection(bell("v1")))


def with_defaults(old, new):
    for version, name in ((old, "size"), (new, "extra")):
        spec = version["schema"]["openAPIV3Schema"]["properties"]["spec"]
        spec["properties"][name] = {"type": "integer", "default": 7}


@case
def conversion_and_defaults(ask):
    bell = ask.bells(edit=with_defaults)
    ask.create(bell("v2", toneName="low"))
    ask.create(bell("v1", "c", tone="low"))
    ask.patch(bell("v2"), {"metadata": {"labels": {"a": "b"}}})
    ask("GET", ask.collection(bell("v2")))


@case
def conversion_to_a_version_that_is_not_served(ask):
    bell = ask.bells(edit=lambda old, _: old.update(served=False))
    ask.create(bell("v2", toneName="low"))
    ask.patch(bell("v2"), {"spec": {"size": 1}})
    ask("DELETE", ask.address(bell("v2")))


@case
def conversion_and_apply(ask):
    bell = ask.bells()
    ask.apply("first", bell("v1", tone="low", size=1))
    ask.apply("second", bell("v2", toneName="high"))
    ask.apply("second", bell("v2", toneName="low"))
    ask.apply("first", bell("v1", size=1))
    ask.apply("first", bell("v1", tone="mid"), force=True)
    ask.apply("first", bell("v2", size=2))
    ask.apply("first", bell("v2", toneName="low"))
    ask.patch(bell("v1"), {"spec": {"tone": "high"}})


@case
def conversion_for_admission(ask):
    bell = ask.bells()
    ask.both(rule("bells", version="v1"), mutate=setting("/spec/tone", "set"))
    ask.create(bell("v2", toneName="low"))
    ask.patch(bell("v2"), {"spec": {"size": 1}})


@case
def conversions_that_go_wrong(ask):
    def changed(change):
        def behave(request):
            answer = convert_bells(request)
            return answer | {
                "convertedObjects": [merged(o, change) for o in answer["convertedObjects"]]
            }

        return behave

    behaviours = [
        lambda _: {"result": {"status": "Failure", "message": "out of tune"}},
        lambda _: {},
        lambda r: convert_bells(r) | {"uid": "other"},
        lambda r: convert_bells(r) | {"convertedObjects": []},
        lambda _: Raw(b"broken", 500),
        changed({"apiVersion": "example.com/v3"}),
        changed({"metadata": {"name": "other"}}),
        changed({"metadata": {"labels": {"a": "b"}, "finalizers": ["a/b"]}, "spec": {"x": 1}}),
    ]
    bell = ask.bells(lambda r: behaviours[int(r["objects"][0]["metadata"]["name"])](r))
    for number in range(len(behaviours)):
        ask.create(bell("v2", str(number), toneName="low"))


@pytest.fixture(scope="module")
def hooks(tmp_path_factory):
    with serving(*certify(tmp_path_factory.mktemp("hooks"))) as server:
        yield server


def converse(conversation, client, hooks):
    ask = Conversation(
        client, "hooks-" + conversation.__name__.replace("_", "-")[:40].rstrip("-"), hooks
    )
    try:
        conversation(ask)
    finally:
        for path in ask.installed:
            client.call("DELETE", path)
    return [json.dumps(line, sort_keys=True).replace(" at index 0", "") for line in ask.lines]


@pytest.mark.parametrize("conversation", CASES, ids=lambda function: function.__name__)
def test_answers_and_reviews_are_the_real_ones(oracle, shared_fake, hooks, conversation):
    assert not contrast(*(converse(conversation, c, hooks) for c in (oracle, shared_fake)))
