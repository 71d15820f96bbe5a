"""Users, RBAC and the plugins that envtest runs. kube-apiserver and its stand-in get the same flags
and the same requests, and must give the same answers, word for word."""

import base64
import itertools
import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from differential.samples import BOX, STORAGE, TEMPLATE, sample
from differential.transcript import APPLY, STRATEGIC, Transcript, contrast, merged, steady
from harness import manifest, real
from lib.client import wait_for
from lib.cluster import make_certificate, reserved_port, running
from lib.releases import NEWEST
from stand_in import issue_certificate, make_credentials, serving, stand_in, with_certificate

pytestmark = pytest.mark.xdist_group("users")

RBAC = "rbac.authorization.k8s.io"
ROLES = f"/apis/{RBAC}/v1"
REVIEWS = "/apis/authorization.k8s.io/v1"
WHO = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
TOKENS = "/apis/authentication.k8s.io/v1/tokenreviews"
SECURITY = "pod-security.kubernetes.io/"
DRY = "?dryRun=All"
CONVERSATIONS = []


def conversation(function):
    CONVERSATIONS.append(function)
    return function


@pytest.fixture(scope="module")
def credentials(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("credentials")
    make_credentials(folder)
    issue_certificate(folder, "carol", "/CN=carol/O=one, two/O=three")
    issue_certificate(folder, "nameless", "/O=system:masters")
    issue_certificate(folder, "server", "/CN=s", "-addext", "extendedKeyUsage=serverAuth")
    make_certificate(folder / "stranger", "/CN=stranger/O=system:masters")
    return folder


@pytest.fixture(scope="module")
def servers(credentials, tmp_path_factory):
    theirs, ours = (tmp_path_factory.mktemp(name) for name in ("real", "stand-in"))
    with reserved_port() as port, reserved_port() as peer_port:
        url, peer = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{peer_port}"
        etcd = ["etcd", f"--data-dir={theirs}/etcd", f"--listen-peer-urls={peer}"]
        etcd += [f"--listen-client-urls={url}", f"--advertise-client-urls={url}"]
        program = [real(NEWEST, "kube-apiserver"), f"--etcd-servers={url}"]
        with (
            running(etcd, theirs / "etcd.log"),
            serving(program, credentials, theirs) as first,
            serving(stand_in(), credentials, ours) as second,
        ):
            yield first, second


class Talk(Transcript):
    """It also notes every warning."""

    credentials: Path

    def note(self, method, path, body=None, headers=None, client=None):
        answer = (client or self.client).send(method, path, body, headers)
        is_json = "json" in answer.headers["Content-Type"]
        self.lines.append((method, path, answer.code, answer.headers.get_all("Warning")))
        if is_json and answer.code >= 400:
            self.lines.append(steady(answer.json))
        return answer

    def by(self, user, method, path, body=None, headers=None):
        return self.note(method, path, body, {"Impersonate-User": user} | (headers or {}))

    def who(self, headers=None, client=None):
        answer = self.note("POST", WHO, {}, headers, client)
        if answer.code == 201:
            self.lines.append(steady(answer.json["status"]))

    def grant(self, user, *rules, everywhere=False):
        """Returns once the real server's caches have the role and its binding."""
        kind = "ClusterRole" if everywhere else "Role"
        name, version = f"{self.namespace}-{len(self.lines)}", f"{RBAC}/v1"
        mark = {"apiGroups": ["mark"], "resources": [name], "verbs": ["get"]}
        role = manifest(kind, name, version, rules=[*rules, mark])
        binding = manifest(f"{kind}Binding", name, version, roleRef={"kind": kind, "name": name})
        binding["subjects"] = [user if isinstance(user, dict) else {"kind": "User", "name": user}]
        binding["subjects"].append({"kind": "User", "name": "marker"})
        for thing in (role, binding):
            self("POST", self.collection(thing), thing)
        asked = {"group": "mark", "resource": name, "verb": "get", "namespace": self.namespace}
        review = {"spec": {"user": "marker", "resourceAttributes": asked}}
        path = f"{REVIEWS}/subjectaccessreviews"
        wait_for("RBAC", lambda: self.client.call("POST", path, review)["status"]["allowed"])

    def tries(self, thing, query=DRY):
        return self.note("POST", self.collection(thing) + query, thing)

    def account(self, name="default", **members):
        self.create(manifest("ServiceAccount", name, **members))


def rule(verbs, resources, group="", **more):
    return {"verbs": verbs.split(), "resources": resources.split(), "apiGroups": [group], **more}


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def pod_with(name="x", box=None, metadata=None, **spec):
    spec = {"containers": [BOX | (box or {})], **spec}
    return manifest("Pod", name, metadata=metadata or {}, spec=spec)


@conversation
def a_new_cluster(ask):
    for plural in ("clusterroles", "clusterrolebindings", "roles", "rolebindings"):
        query = "?labelSelector=kubernetes.io/bootstrapping"
        items = ask.client.get(f"{ROLES}/{plural}{query}")["items"]
        assert len(items) > 5
        ask.lines += [steady(merged(item, {"metadata": {"managedFields": None}})) for item in items]
    path = "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication"
    ask.lines.append(
        wait_for("the ConfigMap", lambda: ask.client.send("GET", path).json.get("data"))
    )
    ask.lines.append(
        ask.client.get("/api/v1/namespaces/default/services/kubernetes")["spec"]["clusterIP"]
    )
    for address in ("10.9.0.77", "10.9.1.77", "10.0.0.77"):
        ask.create(sample("Service", spec={"clusterIP": address}), DRY)
    ask.create(sample("Node"))
    for query in (DRY, ""):
        ask.tries(sample("ConfigMap", metadata={"resourceVersion": "7"}), query)


@conversation
def credentials_name_users(ask):
    for stem in ("carol", "nameless", "server", "stranger", None):
        client = with_certificate(ask.client, stem and ask.credentials / stem)
        for headers in ({}, bearing("of-bob"), bearing("wrong"), {"Authorization": "Basic eDp5"}):
            ask.who(headers, client)
        for path in ("/healthz", "/version", "/api", "/api/v1/pods", "/metrics"):
            ask.note("GET", path, client=client)
    ask.who(bearing("of-ann"))


@conversation
def impersonation(ask):
    account = f"system:serviceaccount:{ask.namespace}:robot"
    wishes = [
        {"Impersonate-User": "dan"},
        {"Impersonate-User": "dan", "Impersonate-Group": "g"},
        {"Impersonate-User": "dan", "Impersonate-Group": "system:unauthenticated"},
        {"Impersonate-User": "dan", "Impersonate-Uid": "7"},
        {"Impersonate-User": "dan", "Impersonate-Extra-example.com%2fwhy": "audit"},
        {"Impersonate-User": account},
        {"Impersonate-User": account, "Impersonate-Group": "g"},
        {"Impersonate-User": "system:anonymous"},
        {"Impersonate-User": "eve"},
    ]
    for wish in wishes:
        ask.who(wish)
        ask.who(wish | bearing("of-ann"))
    ask.grant("ann", rule("impersonate", "users", resourceNames=["dan"]), everywhere=True)
    ask.grant("ann", rule("impersonate", "serviceaccounts"))
    for wish in wishes:
        ask.who(wish | bearing("of-ann"))
    ask.lines.append(ask.client.send("POST", WHO, {}, {"Impersonate-Group": "g"}).code)


@conversation
def requests_need_their_verbs(ask):
    maps = ask.path("configmaps")
    ask.create(sample("ConfigMap"))
    ask.grant("reader", rule("get list", "configmaps"))
    ask.grant("named", rule("*", "configmaps", resourceNames=["x"]))
    ask.grant("statuses", rule("get", "*/status pods/log"), rule("get", "namespaces"))
    ask.grant("patcher", rule("patch update", "configmaps limitranges"))
    ask.grant({"kind": "ServiceAccount", "name": "robot"}, rule("*", "*", "apps"))
    ask.grant("prober", {"verbs": ["get"], "nonResourceURLs": ["/no/*"]}, everywhere=True)
    requests = [
        ("GET", maps),
        ("GET", f"{maps}/x"),
        ("GET", f"{maps}/y"),
        ("GET", f"{maps}?fieldSelector=metadata.name%3Dx"),
        ("GET", "/api/v1/configmaps"),
        ("GET", f"/api/v1/namespaces/{ask.namespace}"),
        ("GET", "/api/v1/namespaces/default"),
        ("GET", ask.path("pods/x/status")),
        ("GET", ask.path("deployments", "/apis/apps/v1")),
        ("GET", ask.path("things", "/apis/none.example.com/v1")),
        ("GET", ask.path("secrets?watch=1")),
        ("GET", "/api/v1/watch/nodes/n"),
        ("GET", "/no/such"),
        ("GET", "/apis/apps/v1"),
        ("POST", "/apis"),
        ("POST", maps + DRY, manifest("ConfigMap", "y")),
        ("PUT", f"{maps}/x{DRY}", sample("ConfigMap")),
        ("PUT", ask.path(f"limitranges/x{DRY}"), manifest("LimitRange", "x")),
        ("PATCH", f"{maps}/x{DRY}", {}),
        ("PATCH", f"{maps}/y{DRY}&fieldManager=m", manifest("ConfigMap", "y"), APPLY),
        ("DELETE", f"{maps}/x{DRY}"),
        ("DELETE", maps + DRY),
    ]
    robot = f"system:serviceaccount:{ask.namespace}:robot"
    users = ("nobody", "reader", "named", "statuses", "patcher", robot, "prober")
    for user, request in itertools.product(users, requests):
        ask.by(user, *request)


@conversation
def reviews_tell_the_truth(ask):
    ask.grant({"kind": "Group", "name": "team"}, rule("get", "pods"))
    binding = manifest("RoleBinding", "b", f"{RBAC}/v1", roleRef={"kind": "Role", "name": "lost"})
    ask.create(binding | {"subjects": [{"kind": "User", "name": "bob"}]})
    ask.grant("bob", rule("list", "secrets"))
    ask.by("bob", "GET", ask.path("pods"))
    here = {"namespace": ask.namespace, "verb": "get", "resource": "pods"}
    questions = [
        {"resourceAttributes": here},
        {"resourceAttributes": here | {"namespace": "default"}},
        {"resourceAttributes": here | {"verb": "list", "resource": "secrets"}},
        {"nonResourceAttributes": {"verb": "get", "path": "/api"}},
        {"resourceAttributes": here, "nonResourceAttributes": {}},
        {},
    ]
    users = [{"user": "bob"}, {"groups": ["team"]}, {"groups": ["system:masters"]}, {}]
    users.append({"user": "system:kube-scheduler"})
    paths = (f"{REVIEWS}/subjectaccessreviews", ask.path("localsubjectaccessreviews", REVIEWS))
    for question in questions:
        for path, user in itertools.product(paths, users):
            answer = ask.client.send("POST", path, {"spec": question | user})
            ask.lines.append((question, user, answer.code, answer.json["status"]))
        path = f"{REVIEWS}/selfsubjectaccessreviews"
        answer = ask.client.send("POST", path, {"spec": question}, bearing("of-bob"))
        ask.lines.append((answer.code, answer.json["status"]))
    path, review = f"{REVIEWS}/selfsubjectrulesreviews", {"spec": {"namespace": ask.namespace}}
    status = ask.client.send("POST", path, review, bearing("of-bob")).json["status"]
    ask.lines.append(
        {k: sorted(v, key=str) if isinstance(v, list) else v for k, v in status.items()}
    )
    ask("POST", path, {"spec": {}})


@conversation
def nobody_grants_more_than_they_hold(ask):
    version = f"{RBAC}/v1"
    writes = rule("create update", "roles rolebindings clusterroles", RBAC)
    ask.grant("helper", writes, rule("get list", "pods"), everywhere=True)
    ask.grant("trusted", writes, rule("escalate bind", "roles clusterroles", RBAC), everywhere=True)
    selectors = {"clusterRoleSelectors": [{"matchLabels": {"a": "b"}}]}
    things = [
        manifest("Role", "r", version, rules=[rule("get", "pods")]),
        manifest("Role", "r", version, rules=[rule("get delete patch", "pods pods/log secrets")]),
        manifest("Role", "r", version, rules=[rule("get watch", "pods", resourceNames=["a", "b"])]),
        manifest("Role", "r", version, rules=[rule("*", "*", "*")]),
        manifest(
            "ClusterRole", "r", version, rules=[{"verbs": ["a", "b"], "nonResourceURLs": ["/x"]}]
        ),
        manifest("ClusterRole", "r", version, aggregationRule=selectors),
    ]
    things += [
        manifest("RoleBinding", "b", version, roleRef={"kind": "ClusterRole", "name": name})
        for name in ("system:basic-user", "system:heapster", "missing")
    ]
    for user, thing in itertools.product(("helper", "trusted"), things):
        ask.by(user, "POST", ask.collection(thing) + DRY, thing)


@conversation
def tokens_of_accounts(ask):
    def issue(**spec):
        answer = ask.note("POST", ask.path("serviceaccounts/robot/token"), {"spec": spec})
        if answer.code != 201:
            return None
        token = answer.json["status"]["token"]
        header, claims = (
            json.loads(base64.urlsafe_b64decode(p + "==")) for p in token.split(".")[:2]
        )
        claims |= {key: claims[key] - claims["iat"] for key in ("exp", "nbf", "iat")}
        ask.lines += [header, steady(claims), steady(answer.json["spec"])]
        return token

    def review(token, **spec):
        status = ask.client.call("POST", TOKENS, {"spec": {"token": token, **spec}})["status"]
        ask.lines.append(steady(status | {"error": "error" in status}))

    ask.account("robot")
    ask.create(sample("Secret"))
    ask.create(pod_with(serviceAccountName="robot", nodeName="n"))
    plain, foreign = issue(), issue(audiences=["vault"], expirationSeconds=700)
    for token in (plain, foreign, "of-ann", "wrong", plain[:-8] + "AAAAAAAA"):
        ask.who(bearing(token))
        review(token)
        review(token, audiences=["other", "vault"])
    for kind, name in (("Pod", "x"), ("Secret", "x"), ("Secret", "missing")):
        if token := issue(boundObjectRef={"apiVersion": "v1", "kind": kind, "name": name}):
            ask.who(bearing(token))
    issue(boundObjectRef={"apiVersion": "v1", "kind": "Secret", "name": "x", "uid": "other"})
    # The real server remembers for 10 s whose a token is, so this one has not been used yet.
    bound = issue(boundObjectRef={"apiVersion": "v1", "kind": "Secret", "name": "x"})
    ask.client.call("DELETE", ask.path("secrets/x"))
    audiences = ({"audiences": ["https://issuer.example/", f"{n}"]} for n in itertools.count())
    reviews = (ask.client.call("POST", TOKENS, {"spec": {"token": bound} | a}) for a in audiences)
    wait_for("the token to end", lambda: "error" in next(reviews)["status"])
    ask("POST", TOKENS, {"spec": {}})


@conversation
def signers_need_permission(ask):
    stem, version = ask.credentials / "clients", "certificates.k8s.io/v1"
    text = certificate_request(stem)
    spec = {"request": text, "signerName": "example.com/ours", "usages": ["client auth"]}
    thing = ask.own(manifest("CertificateSigningRequest", "x", version, spec=spec))
    made = ask.client.call("POST", ask.collection(thing), thing)
    made["status"] = {"conditions": [{"type": "Approved", "status": "True"}]}
    path = f"{ask.collection(thing)}/{thing['metadata']['name']}/approval{DRY}"
    group = "certificates.k8s.io"
    ask.grant(
        "judge", rule("update", "certificatesigningrequests/approval", group), everywhere=True
    )
    ask.by("judge", "PUT", path, made)
    may_approve = rule("approve", "signers", group, resourceNames=["example.com/*"])
    ask.grant("judge", may_approve, everywhere=True)
    ask.by("judge", "PUT", path, made)


def certificate_request(stem):
    command = ["openssl", "req", "-new", "-key", f"{stem}.key", "-subj", "/CN=x"]
    return base64.b64encode(subprocess.check_output(command)).decode()


@conversation
def pods_get_their_accounts(ask):
    ask.tries(pod_with())
    ask.account(imagePullSecrets=[{"name": "pull"}])
    ask.account("shy", automountServiceAccountToken=False)
    strict = {"annotations": {"kubernetes.io/enforce-mountable-secrets": "true"}}
    ask.client.call(
        "POST",
        ask.path("serviceaccounts"),
        manifest("ServiceAccount", "strict", metadata=strict, secrets=[{"name": "listed"}]),
    )
    folder = "/var/run/secrets/kubernetes.io/serviceaccount"
    mounted = {"volumeMounts": [{"name": "own", "mountPath": folder}]}
    mirror = {"annotations": {"kubernetes.io/config.mirror": "1"}}
    pods = [
        pod_with(initContainers=[BOX | {"name": "first"}]),
        pod_with(automountServiceAccountToken=False, imagePullSecrets=[{"name": "mine"}]),
        pod_with(serviceAccountName="shy"),
        pod_with(serviceAccountName="shy", automountServiceAccountToken=True),
        pod_with(serviceAccountName="missing"),
        pod_with(box=mounted, volumes=[{"name": "own", "emptyDir": {}}]),
        pod_with(metadata=mirror, nodeName="n"),
    ]
    for pod in pods:
        ask.create(pod, DRY)
    ask.create(pod_with(metadata=mirror, nodeName="n", serviceAccountName="shy"), DRY, words=False)
    for secret in ("listed", "other"):
        volumes = [{"name": "v", "secret": {"secretName": secret}}]
        ask.create(pod_with(serviceAccountName="strict", volumes=volumes), DRY, words=False)


def random_pod(chance):
    """Each of its parts may be one that a level forbids."""

    def some(choices):
        return {
            key: chance.choice(values) for key, values in choices.items() if chance.random() < 0.25
        }

    profiles = [{"type": "RuntimeDefault"}, {"type": "Unconfined"}]
    labels = [{"type": "container_t"}, {"type": "container_engine_t"}, {"type": "a", "user": "u"}]
    shared = {"runAsNonRoot": [True, False], "runAsUser": [0, 1], "seccompProfile": profiles}
    shared |= {"appArmorProfile": profiles, "seLinuxOptions": [*labels, {"role": "r"}]}
    own = shared | {"capabilities": [{"drop": ["ALL"]}, {"add": ["NET_ADMIN", "CHOWN"]}]}
    either = [{"privileged": True}, {"allowPrivilegeEscalation": False}, {}]
    probe = {"tcpSocket": {"port": 1, "host": "far"}}
    boxes = [
        BOX
        | {"name": f"c{port}", "securityContext": some(own) | chance.choice(either)}
        | some({"ports": [[{"containerPort": port, "hostPort": port}]], "livenessProbe": [probe]})
        for port in chance.sample([9, 80, 443], chance.randint(1, 3))
    ]
    sysctls = ["vm.swappiness", "net.ipv4.tcp_rmem", "net.ipv4.tcp_fin_timeout"]
    sources = [{"hostPath": {"path": "/"}}, {"nfs": {"server": "s", "path": "/"}}, {"emptyDir": {}}]
    spec = some({"hostPID": [True], "hostIPC": [True]}) | {"containers": boxes}
    spec["securityContext"] = some(
        shared | {"sysctls": [[{"name": n, "value": "1"}] for n in sysctls]}
    )
    spec["volumes"] = [
        {"name": f"v{n}"} | chance.choice(sources) for n in range(chance.randint(0, 2))
    ]
    return manifest("Pod", "x", spec=spec)


@conversation
def pod_security_levels(ask):
    chance = random.Random(1)
    for level, version in itertools.product(
        ("baseline", "restricted"), ("latest", "v1.7", "v1.18", "v1.22", "v1.30", "v1.99")
    ):
        name = f"{level}-{version}".replace(".", "-")
        labels = {f"{SECURITY}enforce": level, f"{SECURITY}enforce-version": version}
        labels |= {f"{SECURITY}warn": "restricted"} if version == "v1.30" else {}
        ask("POST", "/api/v1/namespaces", manifest("Namespace", name, metadata={"labels": labels}))
        ask(
            "POST",
            f"/api/v1/namespaces/{name}/serviceaccounts",
            manifest("ServiceAccount", "default"),
        )
        for _ in range(25):
            ask.note("POST", f"/api/v1/namespaces/{name}/pods{DRY}", random_pod(chance))
        ask.note("POST", f"/apis/apps/v1/namespaces/{name}/deployments{DRY}", sample("Deployment"))
    assert {201, 403} <= {line[2] for line in ask.lines if isinstance(line, tuple)}


@conversation
def pod_security_of_namespaces(ask):
    path = f"/api/v1/namespaces/{ask.namespace}"
    ask.account()
    for name in "abc":
        ask.create(pod_with(name, hostPID=name == "b"))
    for labels in ({"enforce": "strict"}, {"warn-version": "1.30"}, {"audit-version": "v1.02"}):
        ask("PATCH", path, {"metadata": {"labels": {SECURITY + k: v for k, v in labels.items()}}})
    for level in ("restricted", "baseline"):
        ask.note("PATCH", path, {"metadata": {"labels": {f"{SECURITY}enforce": level}}})
        # Until then, the next patch could be judged against the labels in the real one's cache.
        ask.when(pod_with(hostPID=True), lambda answer, word=level: word.encode() in answer.body)
    ask.note("PATCH", ask.path("pods/b"), {"metadata": {"labels": {"a": "b"}}})
    change = {"spec": {"containers": [BOX | {"image": "app:2"}]}}
    ask.note("PATCH", ask.path("pods/b"), change, STRATEGIC)
    ask.tries(sample("PodTemplate", template=merged(TEMPLATE, {"spec": {"hostIPC": True}})))


def set_quota(ask, name, hard, probe, used=None, **spec):
    """Does the controller's job, and waits until `probe` is refused by that quota."""
    quota = manifest("ResourceQuota", name, spec={"hard": hard, **spec})
    ask.tries(quota, "")
    ask.tries(probe)
    status = {"hard": hard, "used": dict.fromkeys(hard, "0") if used is None else used}
    ask.client.call("PATCH", ask.path(f"resourcequotas/{name}/status"), {"status": status})
    ask.when(probe, lambda answer: f"quota: {name}".encode() in answer.body)
    ask.tries(probe)


def note_use(ask, name):
    ask.lines.append(ask.client.get(ask.path(f"resourcequotas/{name}"))["status"])


@conversation
def quotas_of_pods(ask):
    def sized(name, cpu, memory="1Gi", **spec):
        amounts = {"cpu": cpu, "memory": memory, "example.com/gpu": "1"}
        return pod_with(name, {"resources": {"limits": amounts}}, **spec)

    ask.account()
    hard = {"cpu": "2", "limits.memory": "3Gi", "pods": "3", "requests.example.com/gpu": "3"}
    set_quota(ask, "all", hard, sized("big", "3"))
    first = BOX | {"name": "first", "resources": {"limits": {"cpu": "900m", "memory": "1536Mi"}}}
    for pod in (pod_with(), sized("a", "500m"), sized("b", "100m", initContainers=[first])):
        ask.tries(pod, "")
    for pod in (sized("c", "1", "1Gi"), sized("d", "600m", "512Mi"), sized("e", "1m", "1")):
        ask.tries(pod, "")
    note_use(ask, "all")


@conversation
def quotas_with_scopes(ask):
    ask.account()
    urgent = pod_with(priorityClassName="system-node-critical")
    term = {"scopeName": "PriorityClass", "operator": "In", "values": ["system-node-critical"]}
    set_quota(ask, "urgent", {"pods": "0"}, urgent, scopeSelector={"matchExpressions": [term]})
    set_quota(
        ask, "brief", {"pods": "0"}, pod_with(activeDeadlineSeconds=5), scopes=["Terminating"]
    )
    sized = pod_with(box={"resources": {"requests": {"cpu": "1"}}})
    set_quota(ask, "sized", {"pods": "0"}, sized, scopes=["NotBestEffort"])
    ask.tries(pod_with(), "")
    ask.note("PATCH", ask.path("pods/x"), {"spec": {"activeDeadlineSeconds": 5}})


@conversation
def quotas_of_other_things(ask):
    set_quota(ask, "unknown", {"secrets": "9", "count/secrets": "9"}, sample("Secret"), used={})
    set_quota(ask, "counted", {"count/deployments.apps": "0"}, sample("Deployment"))
    balancer = sample("Service", spec={"type": "LoadBalancer"})
    set_quota(ask, "net", {"services.loadbalancers": "0", "services.nodeports": "1"}, balancer)
    ask.tries(sample("Service"), "")
    for kind in ("NodePort", "LoadBalancer"):
        ask.note("PATCH", ask.path("services/x"), {"spec": {"type": kind}})
    note_use(ask, "net")
    hard = {"requests.storage": "1536Mi", "fast.storageclass.storage.k8s.io/requests.storage": "1"}
    fast = sample("PersistentVolumeClaim", spec={"storageClassName": "fast"})
    set_quota(ask, "disks", hard, fast)
    for name in "ab":
        ask.tries(manifest("PersistentVolumeClaim", name, spec=STORAGE), "")
    note_use(ask, "disks")


@conversation
def a_policy_asks_the_authorizer(ask):
    account = {"kind": "ServiceAccount", "name": "robot", "namespace": ask.namespace}
    ask.grant("dora", rule("create bless", "configmaps"))
    ask.grant(account, rule("get", "pods/log"))
    logs = ".group('').resource('pods').subresource('log').namespace(request.namespace)"
    asked = [
        "authorizer.requestResource.check('bless')",
        "authorizer.requestResource.check('curse')",
        "authorizer.path('/healthz').check('get')",
        f"authorizer{logs}.check('get')",
        f"authorizer.serviceAccount(request.namespace, 'robot'){logs}.check('get')",
    ]
    rules = [
        {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["configmaps"]}
    ]
    here = {"matchLabels": {"kubernetes.io/metadata.name": ask.namespace}}
    spec = {
        "matchConstraints": {"resourceRules": rules, "namespaceSelector": here},
        "validations": [{"expression": f"{each}.allowed()"} for each in asked],
    }
    version = "admissionregistration.k8s.io/v1"
    spec["validations"].append({"expression": "false"})
    ask.create(manifest("ValidatingAdmissionPolicy", "p", version, spec=spec))
    spec = {"policyName": f"{ask.namespace}-p", "validationActions": ["Warn"]}
    ask.create(manifest("ValidatingAdmissionPolicyBinding", "b", version, spec=spec))
    ask.when(sample("ConfigMap"), lambda answer: "Warning" in answer.headers)
    answer = ask.by("dora", "POST", ask.path("configmaps") + DRY, manifest("ConfigMap", "x"))
    assert len(answer.headers.get_all("Warning")) == 3


@pytest.mark.parametrize("function", CONVERSATIONS, ids=lambda function: function.__name__)
def test_answers_are_the_real_ones(servers, credentials, function):
    def converse(client):
        talk = Talk(client, function.__name__.replace("_", "-"))
        talk.credentials = credentials
        function(talk)
        lines = [json.dumps(line, sort_keys=True, default=str) for line in talk.lines]
        return [re.sub(r"(kube-api-access-)\w{5}", r"\1", line) for line in lines]

    if differences := contrast(*map(converse, servers)):
        pytest.fail(differences, pytrace=False)
