"""Reads the type declarations of Kubernetes' Go packages, with the +markers in their comments.

It reads lines, and so relies on gofmt. A line of a struct that it does not understand is an error.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lib import golang

Markers = dict[str, list[str]]

NOT_DECLARATIONS = re.compile(r"_test\.go$|^zz_|generated")
FIELD = re.compile(r"\t(?:(\w+) +)?([\w.*\[\]{}]+) *(?:`([^`]*)`)? *(?://.*)?")
CONSTANT = re.compile(r'^(?:const |\t)(\w+) +(\w+)? *= (?:(\w+)\()?("[^"\n]*"|[\w.]+)', re.M)
IMPORT = re.compile(r'^(?:import |\t)(?:(\w+) )?"([\w./-]+)"$', re.M)
LIFECYCLE = re.compile(r"\*(\w+)\) APILifecycle(\w+)\(\).*\n\treturn 1, (\d+)")


@dataclass
class Field:
    name: str  # that of its type, if it is embedded
    type: str  # with whole import paths, as in "[]k8s.io/api/core/v1.Pod"
    tags: dict[str, str]
    markers: Markers


@dataclass
class Declaration:
    markers: Markers
    underlying: str = ""  # empty for a struct
    is_alias: bool = False
    fields: list[Field] = field(default_factory=list)
    constants: list[str] = field(default_factory=list)  # those of this type, by their whole names
    lifecycle: dict[str, int] = field(default_factory=dict)  # "Introduced" and "Removed": minors


def add_marker(markers: Markers, line: str) -> None:
    if found := re.fullmatch(r"\s*// *\+([\w:.-]+)(?:=(.*?))?\s*", line):
        markers.setdefault(found[1], []).append(found[2] or "")


class SourceFile:
    def __init__(self, package: str, text: str) -> None:
        self.package = package
        self.text = re.sub(r"(?ms)^\s*/\*.*?\*/", "", text)
        found = IMPORT.findall(self.text)
        self.imports = {alias or path.rpartition("/")[2]: path for alias, path in found}

    def qualify(self, spelling: str) -> str:
        def whole(name: re.Match[str]) -> str:
            alias, _, own = name[0].rpartition(".")
            return f"{self.imports.get(alias, alias) if alias else self.package}.{own}"

        return re.sub(r"\b(?:\w+\.)?[A-Z]\w*", whole, spelling)

    def fields(self, lines: Iterator[str]) -> Iterator[Field]:
        markers: Markers = {}
        for line in lines:
            if line == "}":
                return
            if not line.strip():
                markers = {}
            elif line.lstrip().startswith("//"):
                add_marker(markers, line)
            elif found := FIELD.fullmatch(line):
                name = found[1] or found[2].rpartition(".")[2]
                tags = dict(re.findall(r'(\w+):"([^"]*)"', found[3] or ""))
                yield Field(name, self.qualify(found[2]), tags, markers)
                markers = {}
            else:
                raise ValueError(f"{self.package} has a field that cannot be read: {line}")

    def declarations(self) -> Iterator[tuple[str, Declaration]]:
        markers: Markers = {}
        lines = iter(self.text.splitlines())
        for line in lines:
            if not line or line.startswith("//"):
                add_marker(markers, line)
                continue
            if found := re.fullmatch(r"type ([A-Z]\w*) (= )?(.*?)(?: +//.*)?", line):
                declaration = Declaration(markers, is_alias=bool(found[2]))
                if found[3] == "struct {":
                    declaration.fields = list(self.fields(lines))
                elif not found[3].startswith("struct"):
                    declaration.underlying = self.qualify(found[3])
                yield found[1], declaration
            markers = {}


class Package:
    def __init__(self, path: str, folder: Path) -> None:
        paths = (file for file in folder.glob("*.go") if not NOT_DECLARATIONS.search(file.name))
        files = [SourceFile(path, file.read_text()) for file in sorted(paths)]
        self.types = {name: type_ for file in files for name, type_ in file.declarations()}
        self.constants: dict[str, str] = {}  # a string in quotes, or another constant's whole name
        for source in files:
            for name, declared, converted, value in CONSTANT.findall(source.text):
                self.constants[name] = value if value.startswith('"') else source.qualify(value)
                if type_ := self.types.get(declared or converted):
                    type_.constants.append(f"{path}.{name}")
        for file in folder.glob("zz_generated.prerelease-lifecycle.go"):
            for name, stage, minor in LIFECYCLE.findall(file.read_text()):
                self.types[name].lifecycle[stage] = int(minor)


class Modules:
    """Some modules, such as k8s.io/api@v0.37.2, whose packages are read on first use."""

    def __init__(self, modules: list[str]) -> None:
        self.folders = {name.partition("@")[0]: golang.module_folder(name) for name in modules}
        self.packages: dict[str, Package] = {}

    def package(self, path: str) -> Package:
        if path not in self.packages:
            module = next(name for name in self.folders if path.startswith(f"{name}/"))
            self.packages[path] = Package(path, self.folders[module] / path[len(module) + 1 :])
        return self.packages[path]

    def find(self, name: str) -> Declaration:
        """By a name such as k8s.io/api/core/v1.Pod."""
        path, _, own = name.rpartition(".")
        return self.package(path).types[own]

    def resolve(self, name: str) -> str:
        """The name of the type that an alias stands for, or else the name itself."""
        declaration = self.find(name)
        return self.resolve(declaration.underlying) if declaration.is_alias else name

    def constant(self, name: str) -> str:
        path, _, own = name.rpartition(".")
        value = self.package(path).constants[own]
        return value.strip('"') if value.startswith('"') else self.constant(value)

    def group_versions(self) -> dict[str, str]:
        """The package of each version of each API group, by a name such as apps/v1."""
        packages = {}
        for module, folder in self.folders.items():
            for pattern in ("*/v*/register.go", "pkg/apis/*/v*/register.go"):
                for file in sorted(folder.glob(pattern)):
                    if group := re.search(r'GroupName += "(.*)"', file.read_text()):
                        name = f"{group[1]}/{file.parent.name}".lstrip("/")
                        packages[name] = f"{module}/{file.parent.relative_to(folder)}"
        return packages
