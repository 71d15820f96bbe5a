"""Makes one release's lines of types.txt and traits.txt from its Go modules.

Traits follow the rules by which upstream makes its OpenAPI documents of the same source.
"""

import json
import re
from collections.abc import Iterator

from lib.gosource import Field, Modules

# Types that write their own JSON. Each has a counterpart in fakeapi/codec/.
SPECIAL = {
    "Time": "time",
    "MicroTime": "microtime",
    "Quantity": "quantity",
    "IntOrString": "intorstring",
    "RawExtension": "raw",
    "FieldsV1": "raw",
    "JSON": "raw",
}
SCALARS = {
    "string": "string",
    "bool": "bool",
    "int32": "int32",
    "int64": "int64",
    "int": "int64",
    "float64": "double",
    "[]byte": "bytes",
}
UNIONS = {"JSONSchemaPropsOrArray", "JSONSchemaPropsOrBool", "JSONSchemaPropsOrStringArray"}
META = "k8s.io/apimachinery/pkg/apis/meta/v1"
META_TYPES = (
    "Status",
    "DeleteOptions",
    "ObjectMeta",
    "ListMeta",
    "APIVersions",
    "APIGroup",
    "APIGroupList",
    "APIResourceList",
)
CONTAINER = re.compile(r"\*|\[\]|map\[[^]]*\]")


def short_name(full_name: str) -> str:
    """k8s.io/api/core/v1.Pod is known as core/v1.Pod."""
    return "/".join(full_name.split("/")[-2:])


class Types:
    """The lines of the types that some kinds can reach."""

    def __init__(self, modules: Modules, kinds: set[str]) -> None:
        """`kinds` are short names."""
        self.modules = modules
        self.fields: dict[str, list[str]] = {}
        self.traits: list[str] = []
        packages = {short_name(path): path for path in modules.group_versions().values()}
        for kind in kinds:
            package, _, name = kind.rpartition(".")
            self.spell(f"{packages[package]}.{name}")
        for name in META_TYPES:
            self.spell(f"{META}.{name}")

    def spell(self, type_: str) -> str:
        if type_ in SCALARS:
            return SCALARS[type_]
        if container := CONTAINER.match(type_):
            prefix = "{}" if container[0].startswith("map") else container[0]
            return prefix + self.spell(type_[container.end() :])
        if special := SPECIAL.get(type_.rpartition(".")[2]):
            return special
        declaration = self.modules.find(type_)
        if declaration.underlying == "[]string" and "protobuf.nullable" in declaration.markers:
            return "strings"
        if declaration.is_alias or not self.is_struct(type_):
            return self.spell(declaration.underlying)
        name = short_name(type_)
        if name not in self.fields:
            self.fields[name] = []  # a type may hold itself
            is_union = name.rpartition(".")[2] in UNIONS
            self.fields[name] = [self.field_line(f, is_union) for f in self.encoded_fields(type_)]
            self.traits += [] if is_union else self.trait_lines(type_)
        return name

    def is_struct(self, type_: str) -> bool:
        if type_ in SCALARS or CONTAINER.match(type_):
            return False
        underlying = self.modules.find(type_).underlying
        return not underlying or self.is_struct(underlying)

    def encoded_fields(self, type_: str) -> list[Field]:
        declaration = self.modules.find(type_)
        if declaration.underlying:
            return self.encoded_fields(declaration.underlying)
        fields = declaration.fields
        return [f for f in fields if f.name != "TypeMeta" and f.tags.get("json") != "-"]

    def field_line(self, field: Field, is_union: bool) -> str:
        name, *options = field.tags.get("json", "").split(",")
        flags = [option for option in options if option in ("omitempty", "omitzero")]
        if not name:
            name, flags = field.name, ["alternative" if is_union else "inline"]
        flags += filter(None, re.split("[,|]", field.tags.get("patchStrategy", "")))
        if key := field.tags.get("patchMergeKey"):
            flags.append(f"key={key}")
        return " ".join(
            [name, field.tags["protobuf"].split(",")[1], self.spell(field.type), *flags]
        )

    def json_fields(self, type_: str) -> Iterator[tuple[str, Field]]:
        """Those of inline members too."""
        for field in self.encoded_fields(type_):
            if name := field.tags.get("json", "").partition(",")[0]:
                yield name, field
            else:
                yield from self.json_fields(field.type)

    def trait_lines(self, type_: str) -> Iterator[str]:
        if self.modules.find(type_).markers.get("structType") == ["atomic"]:
            yield f"{short_name(type_)} . map=atomic"
        for name, field in self.json_fields(type_):
            if words := list(self.trait_words(type_, field)):
                yield " ".join([short_name(type_), name, *words])

    def trait_words(self, owner: str, field: Field) -> Iterator[str]:
        markers = field.markers
        is_optional = "optional" in markers or "omitempty" in field.tags["json"]
        if "required" in markers or not is_optional:
            yield "required"
        for word, marker in (("list", "listType"), ("keys", "listMapKey")):
            if marker in markers:
                yield f"{word}={','.join(markers[marker])}"
        if kinds := markers.get("mapType") or markers.get("structType"):
            yield f"map={kinds[0]}"
        for spelled in markers.get("default", []):
            if constant := re.fullmatch(r"ref\((\w+)\)", spelled):
                value = self.modules.constant(f"{owner.rpartition('.')[0]}.{constant[1]}")
            else:
                value = json.loads(spelled)
            if value:  # a zero follows from the field's type
                yield f"default={json.dumps(value, separators=(',', ':'))}"
        element = CONTAINER.sub("", field.type)
        if "." in element and element.rpartition(".")[2] not in SPECIAL:
            declaration = self.modules.find(self.modules.resolve(element))
            if "enum" in declaration.markers or "k8s:enum" in declaration.markers:
                values = {self.modules.constant(name) for name in declaration.constants}
                yield f"enum={','.join(sorted(values))}"
