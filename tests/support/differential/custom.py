"""Custom resources: schemas, subresources, selectors and versions."""

from differential.transcript import TABLE, case, cases, merged, steady
from harness import DEFINITIONS, definition, manifest
from lib.client import wait_for

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def members(**properties):
    return {"type": "object", "properties": properties}


def listed(items, **more):
    return {"type": "array", "items": items, **more}


def keyed(**properties):
    keys = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
    return listed(members(name=STRING, **properties) | {"required": ["name"]}, **keys)


def widgets(ask, spec, **version):
    """Defines them, and returns a function that makes one."""
    schema = members(spec=spec, status=ANYTHING)
    api_version = ask.define(definition("widgets", "Widget", schema=schema, **version))
    return lambda name="x", **rest: manifest("Widget", name, api_version, **rest)


@cases(
    "schema",
    {
        "types": (
            members(
                s=STRING,
                i=INTEGER,
                n={"type": "number"},
                b={"type": "boolean"},
                a=listed(STRING),
                o=members(),
            ),
            [
                {"s": 1, "i": "1", "n": True, "b": 0, "a": {}, "o": []},
                {"i": 1.5, "a": [1]},
                {"i": 1, "n": 1},
            ],
        ),
        "required": (
            members(a=STRING, o=members(b=STRING) | {"required": ["b"]}) | {"required": ["a"]},
            [{}, {"a": "", "o": {}}, {"a": None}],
        ),
        "numbers": (
            members(
                a=INTEGER | {"minimum": 1, "maximum": 5, "exclusiveMaximum": True},
                m=INTEGER | {"multipleOf": 3},
            ),
            [{"a": 0}, {"a": 5, "m": 4}, {"a": 1, "m": 9}],
        ),
        "strings": (
            members(
                a=STRING | {"minLength": 2, "maxLength": 3}, p=STRING | {"pattern": r"^\d+(ms|s)$"}
            ),
            [{"a": "x", "p": "1m"}, {"a": "xxxx"}, {"a": "ééé", "p": "10ms"}],
        ),
        "formats": (
            members(
                **{
                    name: STRING | {"format": name}
                    for name in ("date-time", "ipv4", "uuid", "byte")
                }
            ),
            [
                dict.fromkeys(("date-time", "ipv4", "uuid", "byte"), "?"),
                {"date-time": "2020-01-01T00:00:00Z", "ipv4": "10.1.1.1"},
            ],
        ),
        "enums": (
            members(e=STRING | {"enum": ["a", "b"]}, x={"x-kubernetes-int-or-string": True}),
            [{"e": "c"}, {"x": True}, {"e": "a", "x": "5%"}],
        ),
        "lists": (
            members(
                a=listed(INTEGER, minItems=1, maxItems=2),
                s=listed(STRING, **{"x-kubernetes-list-type": "set"}),
                k=keyed(),
            ),
            [{"a": []}, {"a": [1, 2, 3]}, {"s": ["a", "a"], "k": [{"name": "a"}] * 2}],
        ),
        "maps": (
            {"type": "object", "additionalProperties": INTEGER, "maxProperties": 2},
            [{"a": ""}, {"a": 1, "b": 2, "c": 3}, {"a": 1}],
        ),
        "alternatives": (
            members(a=STRING, b=STRING) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
            [{}, {"a": "", "b": ""}, {"b": ""}],
        ),
        "pruning": (
            members(a=listed(members(b=STRING)), free=ANYTHING | {"properties": {"o": members()}}),
            [{"x": 1, "a": [{"b": "", "y": 1}], "free": {"z": {"z": 1}, "o": {"w": 1}}}],
        ),
        "defaults": (
            members(
                a=STRING | {"default": "d"},
                o=members(b=INTEGER | {"default": 1}) | {"default": {}},
                l=listed(members(c=INTEGER | {"default": 2})),
            ),
            [{}, {"a": None, "l": [{}, {"c": 0}]}],
        ),
        "nulls": (
            members(a=STRING | {"nullable": True, "default": "d"}, b=STRING),
            [{"a": None, "b": None}],
        ),
        "embedded": (
            members(e=ANYTHING | {"x-kubernetes-embedded-resource": True}),
            [{"e": {}}, {"e": manifest("ConfigMap", "c", data={})}],
        ),
    },
)
def schema(ask, row):
    make = widgets(ask, row[0])
    for number, spec in enumerate(row[1]):
        ask.create(make(f"w{number}", spec=spec))


@case
def custom_strictness(ask):
    make = widgets(ask, members(a=STRING))
    ask.create(make(spec={"b": 1}), "?fieldValidation=Strict", words=False)
    ask.create(make(extra=1, metadata={"finalizers": ["plain"], "unheardOf": 1}))
    ask.patch(make(), {"spec": {"a": 1}})
    ask.patch(make(), {"spec": {"b": 1}})


@case
def custom_status_and_scale(ask):
    scale = {
        "specReplicasPath": ".spec.size",
        "statusReplicasPath": ".status.size",
        "labelSelectorPath": ".status.choice",
    }
    make = widgets(
        ask, members(size=INTEGER | {"maximum": 9}), subresources={"status": {}, "scale": scale}
    )
    ask.create(make(spec={"size": 1}, status={"size": 5}))
    ask.patch(
        make(),
        {
            "metadata": {"labels": {"a": "b"}},
            "spec": {"size": 2},
            "status": {"size": 1, "choice": "a=b"},
        },
        "/status",
    )
    path = ask.address(make()) + "/scale"
    ask("PUT", path, merged(ask("GET", path), {"spec": {"replicas": 3}}))
    ask("PATCH", path, {"spec": {"replicas": 10}})
    ask("GET", ask.address(make()))


@case
def custom_apply(ask):
    atom = members(a=STRING, b=STRING) | {"x-kubernetes-map-type": "atomic"}
    spec = members(
        k=keyed(v=STRING), l=listed(STRING), atom=atom, free=ANYTHING, d=STRING | {"default": "d"}
    )
    make = widgets(ask, spec, subresources={"status": {}})
    ask.apply(
        "a",
        make(
            spec={
                "k": [{"name": "a", "v": "1"}],
                "l": ["a"],
                "atom": {"a": ""},
                "free": {"o": {"p": 1}},
            }
        ),
    )
    ask.apply("b", make(spec={"k": [{"name": "b"}], "free": {"o": {"q": 1}}, "d": "own"}))
    ask.apply("b", make(spec={"l": ["b"], "atom": {"b": ""}}))
    ask.apply("b", make(spec={"unheardOf": 1}), words=False)
    ask.apply("c", make(status={"ready": True}), "/status")
    ask.apply("a", make(spec={"l": []}))


@case
def custom_selectable_fields(ask):
    fields = [{"jsonPath": ".spec.colour"}, {"jsonPath": ".spec.size"}]
    make = widgets(ask, members(colour=STRING, size=INTEGER, other=STRING), selectableFields=fields)
    for name, spec in (("a", {"colour": "red", "size": 1}), ("b", {"size": 2})):
        ask.create(make(name, spec=spec))
    for selector in ("spec.colour=red", "spec.colour=", "spec.size!=1", "spec.other=x"):
        ask("GET", f"{ask.collection(make())}?fieldSelector={selector}")


@case
def custom_columns(ask):
    paths = {
        "string": '.status.conditions[?(@.type=="Ready")].status',
        "integer": ".spec.list[1]",
        "number": ".spec.ratio",
        "boolean": r".spec.a\.b",
        "date": ".spec.since",
    }
    columns = [
        {"name": kind, "type": kind, "jsonPath": path, "priority": 1}
        for kind, path in paths.items()
    ]
    make = widgets(
        ask,
        ANYTHING,
        additionalPrinterColumns=[
            *columns,
            {"name": "L", "type": "string", "jsonPath": ".spec.list"},
        ],
    )
    spec = {"list": [1, 2], "ratio": 0.5, "a.b": True, "since": "2001-07-01T00:00:00Z"}
    ask.create(
        make(
            spec=spec,
            status={"conditions": [{"type": "Other"}, {"type": "Ready", "status": "True"}]},
        )
    )
    ask.create(make("empty"))
    table = ask.client.send("GET", ask.collection(make()), headers=TABLE).json
    ask.lines.append(
        (
            [column | {"description": ""} for column in table["columnDefinitions"]],
            steady(table["rows"]),
        )
    )


@case
def custom_versions(ask):
    def version(name, spec, **more):
        return {
            "name": name,
            "served": True,
            "storage": False,
            "schema": {"openAPIV3Schema": members(spec=spec)},
            **more,
        }

    versions = [
        version("v1", members(a=STRING, old=STRING), storage=True),
        version("v2", members(a=STRING, new=STRING)),
        version("v3", members(), served=False),
    ]
    first = ask.define(merged(definition("widgets", "Widget"), {"spec": {"versions": versions}}))
    one, two = (manifest("Widget", "x", first[:-1] + digit) for digit in "12")
    ask.create(one | {"spec": {"a": "1", "old": "1"}})
    ask.lines.append(ask.client.get(ask.address(two))["spec"])
    ask.lines.append(
        ask.client.call("PATCH", ask.address(two), {"spec": {"a": "2", "new": "2"}})["spec"]
    )
    ask("GET", f"/apis/{first[:-1]}3/widgets")
    ask("GET", f"/apis/{first.partition('/')[0]}")


@case
def custom_objects_go_with_their_definition(ask):
    make = widgets(ask, ANYTHING)
    path, name = ask.collection(make()), f"{DEFINITIONS}/widgets.{ask.namespace}.example.com"
    ask.create(make("free"))
    ask.create(make("held", metadata={"finalizers": ["a.io/hold"]}))
    ask.client.call("DELETE", name)
    wait_for(
        "deletion",
        lambda: (
            [bool(i["metadata"].get("deletionTimestamp")) for i in ask.client.get(path)["items"]]
            == [True]
        ),
    )
    ask.when(make("late"), lambda answer: answer.code != 201)
    ask.create(make("late"), words=False)
    ask.client.call("PATCH", f"{path}/held", {"metadata": {"finalizers": None}})
    wait_for("the definition to go", lambda: ask.client.send("GET", name).code == 404)


@case
def refused_definitions(ask):
    good = definition("gadgets", "Gadget")
    version = good["spec"]["versions"][0]
    for change in (
        {"metadata": {"name": "other.example.com"}},
        {"spec": {"scope": "Some"}},
        {"spec": {"versions": [version | {"schema": None}]}},
        {"spec": {"versions": [version, version | {"name": "v2"}]}},
    ):
        ask("POST", DEFINITIONS, merged(good, change))
    for spec in ({}, {"type": "array"}, STRING | {"pattern": "("}):
        ask("POST", DEFINITIONS, definition("gadgets", "Gadget", schema=members(spec=spec)))


@case
def refused_changes_to_a_definition(ask):
    """Only a new one may have a placeholder for its certificate."""

    def converting(bundle):
        config = {"service": {"namespace": "shop", "name": "hooks"}, "caBundle": bundle}
        webhook = {"clientConfig": config, "conversionReviewVersions": ["v1"]}
        return {"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}}

    ask("POST", f"{DEFINITIONS}?dryRun=All", merged(definition("oars", "Oar"), converting("Cg==")))
    widgets(ask, ANYTHING)
    path = f"{DEFINITIONS}/widgets.{ask.namespace}.example.com"
    version = ask.client.get(path)["spec"]["versions"][0]
    for change in (
        converting("Cg=="),
        {"spec": {"conversion": {"strategy": "Webhook"}}},
        {"spec": {"names": {"kind": "Other"}}},
        {"spec": {"names": {"shortNames": ["W"]}}},
        {"spec": {"preserveUnknownFields": True}},
        {"spec": {"versions": [version | {"name": "v2"}]}},
        {"spec": {"versions": [version | {"selectableFields": [{"jsonPath": ".spec.absent"}]}]}},
        {"spec": {"versions": [version | {"subresources": {"scale": {"specReplicasPath": ".n"}}}]}},
    ):
        ask("PATCH", f"{path}?dryRun=All", change)
