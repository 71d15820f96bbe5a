"""Schemas of custom resources, and their CEL rules, on a real apiserver and on the fake."""

import re

import pytest

from cel import DRY, RULES, Kind, causes, record, spelt_out
from harness import DEFINITIONS, definition, manifest, real
from lib.client import wait_for
from lib.cluster import real_cluster

pytestmark = pytest.mark.xdist_group("oracle")

INT = {"type": "integer"}
TEXT = {"type": "string", "maxLength": 9}
SMALL = INT | {RULES: [{"rule": "self < 10"}]}
STATUS = {"subresources": {"status": {}}}


def ruled(schema, *rules):
    return schema | {RULES: [*map(spelt_out, rules)]}


def listed(items, **more):
    return {"type": "array", "maxItems": 9, "items": items, **more}


def keyed(**properties):
    items = record(k=TEXT, **properties) | {"required": ["k"]}
    return listed(items, **{"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["k"]})


def mapped(values):
    return {"type": "object", "maxProperties": 9, "additionalProperties": values}


def told(answer):
    return causes(answer), sorted(answer.headers.get_all("Warning", []))


def messages(kind):
    rules = [
        {"rule": "self.n < 1", "message": " too many "},
        {"rule": " self.n < 2 "},
        {"rule": "self.n < 3", "messageExpression": "'n is ' + 'x'.replace('x', self.s)"},
        {"rule": "self.n < 4", "messageExpression": "self.gone", "message": "it failed"},
        {"rule": "self.n < 5", "messageExpression": "'a\\nb'"},
        {"rule": "self.n < 6", "messageExpression": "' '"},
        {"rule": "false", "reason": "FieldValueForbidden", "fieldPath": ".n"},
        {"rule": "false", "reason": "FieldValueRequired", "fieldPath": ".m['a.b']"},
        {"rule": "false", "reason": "FieldValueDuplicate", "fieldPath": "['s']"},
    ]
    spec = record(rules, n=INT, s=TEXT, gone=TEXT, m=mapped(SMALL), l=listed(SMALL))
    spec["properties"]["m"] = ruled(mapped(SMALL), {"rule": "false", "fieldPath": ".x"})
    whole = [{"rule": "self.metadata.name.size() > 2"}, {"rule": "false", "fieldPath": ".spec.n"}]
    kind.define(record(whole, spec=spec))
    content = {"n": 9, "s": "nine", "m": {"a.b": 10}, "l": [1, 11]}
    yield told(kind.create(spec=content))
    yield told(kind.create(spec=content | {"s": "much too long"}))
    yield told(kind.create(spec={"n": "9"}))


def transitions(kind):
    fixed = ruled(INT, "self == oldSelf")
    once = {
        "rule": "oldSelf.hasValue() ? self > oldSelf.value() : self == 0",
        "optionalOldSelf": True,
    }
    spec = record(a=fixed, b=fixed, c=ruled(INT, once), k=keyed(v=fixed), m=mapped(fixed))
    kind.define(record(spec=spec, status=record(n=ruled(INT, "self >= oldSelf"))), **STATUS)
    yield told(kind.create(spec={"c": 1}))
    first = {"a": 1, "c": 0, "k": [{"k": "x", "v": 1}, {"k": "y", "v": 2}], "m": {"x": 1}}
    yield told(kind.create(spec=first))
    for change in (
        {"a": 2},
        {"a": None, "b": 2},
        {"k": [{"k": "y", "v": 2}, {"k": "z", "v": 9}, {"k": "x", "v": 1}]},
        {"k": [{"k": "y", "v": 1}]},
        {"m": {"x": 2, "y": 2}},
        {"c": 0},
    ):
        yield told(kind.patch({"spec": {"c": 1} | change}))
    yield told(kind.patch({"spec": {"c": None}}, ""))
    for n in (2, 1, 3):
        yield told(kind.patch({"status": {"n": n}}, "/status"))


def ratcheting(kind):
    def schema(number, text):
        spec = record(
            n=number, s=text, l=listed(number), k=keyed(v=number), m=mapped(number), x=INT
        )
        return record(ruled=spec, bounds=spec, status=record(n=number, x=INT))

    kind.define(schema(INT, TEXT), **STATUS)
    pairs = [{"k": "a", "v": 11}, {"k": "b", "v": 12}]
    content = {"n": 11, "s": "abc", "l": [11, 1], "k": pairs, "m": {"a": 11}}
    kind.create(ruled=content, bounds=content)
    kind.patch({"status": {"n": 11}}, "/status")
    strict = schema(INT | {"maximum": 9}, TEXT | {"maxLength": 2})
    strict["properties"]["ruled"] = schema(SMALL, TEXT)["properties"]["ruled"]
    kind.redefine(strict, **STATUS)
    for change in (
        {"x": 1},
        {"n": 12},
        {"s": "abcd"},
        {"l": [11, 2]},
        {"k": [pairs[1], {"k": "c", "v": 1}, pairs[0]]},
        {"k": [{"k": "a", "v": 12}]},
        {"m": {"b": 11}},
    ):
        yield told(kind.patch({"ruled": change, "bounds": change}))
    for change in ({"x": 1}, {"n": 12}):
        yield told(kind.patch({"status": change}, "/status"))


def budgets(kind):
    square = ruled(listed(INT, maxItems=1000), "self.all(a, self.all(b, a == b))")
    # The estimate takes a map's keys to be empty.
    searches = ruled(mapped(INT), *["self.all(key, key.contains(key))"] * 12)
    kind.define(record(square=square, searches=searches))
    for count in (300, 500):
        yield told(kind.create(query=DRY, square=[1] * count))
    for size in (9000, 9900):
        yield told(kind.create(query=DRY, searches={"k" * size: 1}))


def constraints(kind):
    either = [{"required": ["a"]}, {"required": ["b"]}]
    embedded = {
        "x-kubernetes-embedded-resource": True,
        "x-kubernetes-preserve-unknown-fields": True,
    }
    fields = {
        "short": (TEXT | {"minLength": 2, "pattern": "^a"}, "é", "<b", "a" * 10, 5),
        "one": (TEXT | {"maxLength": 1}, "ab"),
        "lines": (TEXT | {"pattern": r"^[\w.]+$"}, "a\n", "a.b"),
        "n": (INT | {"minimum": 1, "maximum": 1e6, "multipleOf": 2}, 0, 3, 2_000_000, 2.0, "2"),
        "d": ({"type": "number", "maximum": 0.5, "exclusiveMaximum": True}, 0.5, 0, True),
        "few": (listed(INT, minItems=1, maxItems=1), [], [1, 2], [None], {}),
        "pairs": (
            mapped(INT) | {"minProperties": 1, "maxProperties": 1},
            {},
            {"a": 1, "b": 2},
            {"a": "x"},
        ),
        "choice": (TEXT | {"enum": ["a", "b"], "nullable": True}, "c", None),
        "port": ({"x-kubernetes-int-or-string": True}, 1, "a", 1.5, []),
        "set": (listed(INT, **{"x-kubernetes-list-type": "set"}), [1, 2, 1, 1]),
        "k": (keyed(v=INT), [{"k": "a"}, {"k": "a", "v": 1}], [{}]),
        "any": (record(a=INT, b=INT) | {"anyOf": either}, {}, {"b": 1}),
        "only": (record(a=INT, b=INT) | {"oneOf": either}, {}, {"a": 1, "b": 1}),
        "all": (record(a=INT, b=INT) | {"allOf": either}, {}, {"a": 1}),
        "no": (record(a=INT) | {"not": either[0]}, {"a": 1}, {}),
        "thing": ({"type": "object"} | embedded, {}, {"apiVersion": "v1", "kind": "Pod"}),
    }
    kind.define(record(spec=record(**{name: row[0] for name, row in fields.items()})))
    for name, (_, *values) in fields.items():
        for value in values:
            yield name, value, told(kind.create(query=DRY, spec={name: value}))


def formats(kind):
    names = "bsonobjectid byte cidr creditcard date date-time duration email hexcolor hostname ipv4"
    names += " ipv6 isbn isbn10 isbn13 k8s-long-name k8s-short-name mac password rgbcolor ssn uri"
    names += " uuid uuid3 uuid4 uuid5 unheard-of"
    kind.define(record(**{name: {"type": "string", "format": name} for name in names.split()}))
    values = ["", "a", "a.b", "a-b.example", "a-b-c", "-a", "Büro.example", "a" * 64, "aGk=", "aGk"]
    values += ["1.2.3.4", "01.2.3.4", "1.2.3.256", "::1", "::ffff:1.2.3.4", "1.2.3.4/8", "::/129"]
    values += [
        "2024-02-29",
        "2023-02-29",
        "2024-02-29t01:02:03.4z",
        "2024-02-29T01:02:03",
        "3 weeks",
    ]
    values += [
        "-1h",
        "5",
        "a@b.example",
        "A <a@b>",
        "a@@b",
        "a b@c",
        "#abc",
        "abcd",
        "/a",
        "x://y z",
    ]
    values += [
        "00:11:22:33:44:55",
        "0011.2233.4455",
        "rgb(1, 20,255)",
        "rgb(1,2,256)",
        "123-45-6789",
    ]
    values += ["0-306-40615-2", "0306406153", "978-0-306-40615-7", "4111 1111 1111 1111", "f" * 24]
    values += [f"12345678-1234-{digit}234-a234-123456789ABC" for digit in "345"]
    for value in values:
        refused = causes(kind.create(query=DRY, **dict.fromkeys(names.split(), value)))
        yield value, set(names.split()) - {cause.partition(":")[0] for cause in refused}


def defaults(kind):
    def show(answer):
        return {
            key: value for key, value in answer.items() if key not in ("metadata", "apiVersion")
        }

    red = TEXT | {"default": "red"}
    spec = record(n=INT, colour=red, l=listed(red), m=mapped(red))
    schema = record(spec=spec, status=record(phase=TEXT, n=INT) | {"default": {"phase": "Pending"}})
    scale = {"specReplicasPath": ".spec.n", "statusReplicasPath": ".status.n"}
    made = kind.definition(schema, subresources={"status": {}, "scale": scale})
    other = record(spec=record(colour=TEXT, size=INT | {"default": 3}))
    made["spec"]["versions"].append(
        kind.definition(other, name="v2", storage=False)["spec"]["versions"][0]
    )
    kind.client.call("POST", kind.address.rpartition("/")[0], made)
    second = kind.path.replace("/v1/", "/v2/")
    wait_for("it", lambda: all(kind.client.send("GET", p).code == 200 for p in (kind.path, second)))
    yield show(kind.create(spec={"l": [None, "x"], "m": {"a": None}, "colour": None}).json)
    yield show(kind.patch({"metadata": {"labels": {"a": "b"}}}, "").json)
    thing = {"apiVersion": "cel.example.com/v2", "kind": kind.name.title(), "spec": {}}
    yield show(kind.client.call("POST", second, thing | {"metadata": {"name": "other"}}))
    yield [show(each) for path in (kind.path, second) for each in kind.client.get(path)["items"]]
    for n in (-1, 2**31):
        yield told(kind.create("big", spec={"n": n}))
    yield told(kind.patch({"status": {"n": -1}}, "/status"))
    before = kind.client.get(f"{kind.path}/it")["metadata"]["resourceVersion"]
    kind.redefine(record(spec=record(shade=red)))
    after = kind.client.get(f"{kind.path}/it")
    yield show(after), after["metadata"]["resourceVersion"] == before


@pytest.mark.parametrize(
    "case", [messages, transitions, ratcheting, budgets, constraints, formats, defaults]
)
def test_objects_get_the_same_answers(oracle, shared_fake, case):
    theirs, ours = ([*case(Kind(client, case.__name__))] for client in (oracle, shared_fake))
    assert ours == theirs


UNBOUNDED = {"type": "array", "items": {"type": "string"}}
PRESERVES = {"x-kubernetes-preserve-unknown-fields": True}
COSTLY = ruled({"type": "string", "maxLength": 7000}, "self.contains(self)")
FLAWED = {
    "no rule": ruled(INT, " "),
    "no bool": ruled(INT, "self + 1"),
    "dyn for a bool": ruled({"x-kubernetes-int-or-string": True}, "self"),
    "no type for a rule": ruled(PRESERVES, "true"),
    "a blank message": ruled(INT, {"rule": "true", "message": " "}),
    "two lines of message": ruled(INT, {"rule": "true", "message": "a\nb"}),
    "two lines and no message": ruled(INT, "true &&\ntrue"),
    "a message that is no string": ruled(INT, {"rule": "true", "messageExpression": "self"}),
    "a message that does not compile": ruled(INT, {"rule": "true", "messageExpression": "x"}),
    "a costly message": ruled(INT, {"rule": "true", "messageExpression": "'n=' + string(self)"}),
    "an unknown reason": ruled(INT, {"rule": "true", "reason": "Because"}),
    "a path to nowhere": ruled(record(a=INT), {"rule": "true", "fieldPath": ".b"}),
    "a path with an index": ruled(record(a=listed(INT)), {"rule": "true", "fieldPath": ".a[0]"}),
    "oldSelf in a plain list": listed(record(a=ruled(INT, "self == oldSelf"))),
    "optionalOldSelf for nothing": ruled(INT, {"rule": "true", "optionalOldSelf": False}),
    "a rule on an unbounded list": ruled(UNBOUNDED, "self.all(a, a.contains('x'))"),
    "a rule in an unbounded list": UNBOUNDED
    | {"items": ruled(TEXT, "self.matches('^[a-z]+(-[a-z]+)*$')")},
    "too costly together": record(
        **{name: COSTLY | {"maxLength": 7000 + ord(name)} for name in "abcdefghijklm"}
    ),
    "a default that breaks a rule": SMALL | {"default": 10},
    "a default of another type": INT | {"default": "1"},
    "a default with more fields": record(a=INT) | {"default": {"b": 1}},
    "a rule in an alternative": INT | {"allOf": [{RULES: [{"rule": "true"}]}]},
    "a type in an alternative": INT | {"anyOf": [INT]},
    "a pattern of Perl": TEXT | {"pattern": "^(?!x)"},
    "no type": record(a={"description": "x"}),
    "no items": {"type": "array"},
    "unique items": listed(INT, uniqueItems=True),
    "a reference": INT | {"$ref": "#/a"},
    "fields and a map": record(a=INT) | {"additionalProperties": INT},
    "a list type for no list": INT | {"x-kubernetes-list-type": "set"},
    "an unknown list type": listed(INT, **{"x-kubernetes-list-type": "bag"}),
    "a set of granular objects": listed(record(a=INT), **{"x-kubernetes-list-type": "set"}),
    "a keyed list with no keys": listed(record(a=INT), **{"x-kubernetes-list-type": "map"}),
    "an unknown key": keyed() | {"x-kubernetes-list-map-keys": ["z"]},
    "an optional key": keyed(v=INT) | {"x-kubernetes-list-map-keys": ["v"]},
    "an empty resource": {"type": "object", "x-kubernetes-embedded-resource": True},
}


def gist(cause):
    """The field and the kind of problem, and for a rule its last words too."""
    field, problem, *rest = re.split(": ", cause)
    return field, problem, rest[-1] if RULES in field and "structural" not in cause else ""


@pytest.mark.parametrize("flaw", FLAWED)
def test_a_flawed_definition_is_refused_alike(oracle, shared_fake, flaw):
    schema = record(spec=FLAWED[flaw])
    theirs, ours = (Kind(client, "flaws").draft(schema) for client in (oracle, shared_fake))
    assert [*map(gist, ours)] == [*map(gist, theirs)] != []


def test_an_older_release_has_less(serve, tmp_path):
    def answers(client):
        kind = Kind(client, "olds")
        for rule in ("isIP('::1')", "sets.contains([1], [1])", "quantity('1').isInteger()"):
            yield [*map(gist, kind.draft(record([rule])))]
        kind.define(record(n=INT, s=TEXT)).create(n=11)
        rule = {"rule": "self < 10", "optionalOldSelf": True}
        kind.redefine(record(n=ruled(INT, rule), s=TEXT))
        yield told(kind.patch({"s": "x"}))
        yield told(kind.patch({"s": "much too long"}))

    real("1.29.4", "kube-apiserver")
    with real_cluster("1.29.4", tmp_path) as cluster:
        assert [*answers(serve("--api-version", "1.29"))] == [*answers(cluster)]


def test_an_object_that_was_read_is_read_anew_after_each_change_of_its_definition(fake):
    def with_default(size):
        return definition("bolts", "Bolt", schema=record(size=INT | {"default": size}))["spec"]

    bolts = "/apis/example.com/v1/namespaces/default/bolts"
    fake.call("POST", DEFINITIONS, definition("bolts", "Bolt"))
    fake.call("POST", bolts, manifest("Bolt", "a", "example.com/v1"))
    for size in (1, 2):
        fake.call("PATCH", f"{DEFINITIONS}/bolts.example.com", {"spec": with_default(size)})
        assert fake.get(f"{bolts}/a")["size"] == size
        assert [bolt["size"] for bolt in fake.get(bolts)["items"]] == [size]
