"""What one release serves: its input in tools/releases/, and two ways to make a new one."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lib import releases
from lib.apitypes import short_name
from lib.client import Json
from lib.gosource import Declaration, Modules

INPUTS = Path(__file__).resolve().parent.parent / "releases"
EVERY_VERB = "create,delete,deletecollection,get,list,patch,update,watch"
# KEP-3136: beta APIs that came with this release or later are off by default.
BETA_OFF_SINCE = 24


@dataclass(frozen=True, order=True)
class Resource:
    group_version: str
    path: str  # PLURAL or PLURAL/SUBRESOURCE
    kind: str
    type: str  # "-" if it has none
    options: tuple[str, ...]

    def __str__(self) -> str:
        words = [self.group_version, self.path, self.kind, self.type, *self.options]
        return " ".join(["resource", *words])

    @property
    def group(self) -> str:
        return self.group_version.rpartition("/")[0]

    @property
    def is_on(self) -> bool:
        return "off" not in self.options

    def switched(self, is_on: bool) -> "Resource":
        options = tuple(option for option in self.options if option != "off")
        return replace(self, options=options if is_on else (*options, "off"))


@dataclass
class Release:
    version: str  # "1.34.3"
    is_from_server: bool
    modules: list[str]
    order: list[str]  # the group versions that are on, most preferred first
    resources: list[Resource]

    @property
    def minor(self) -> int:
        return releases.minor(self.version)

    @property
    def path(self) -> Path:
        return INPUTS / f"1.{self.minor}.txt"

    @classmethod
    def read(cls, path: Path) -> "Release":
        rows = [line.split() for line in path.read_text().splitlines()]
        facts = {key: words for key, *words in filter(None, rows)}
        lines = [row[1:] for row in rows if row[:1] == ["resource"]]
        resources = [Resource(a, b, c, d, tuple(options)) for a, b, c, d, *options in lines]
        is_from_server = facts["source"] == ["server"]
        modules = facts.get("modules", [])
        return cls(facts["version"][0], is_from_server, modules, facts["order"], resources)

    def write(self) -> None:
        source = "server" if self.is_from_server else "modules"
        lines = [f"version {self.version}", f"source {source}"]
        lines += [" ".join(["modules", *self.modules])] if self.modules else []
        lines += [" ".join(["order", *self.order]), *map(str, sorted(self.resources))]
        self.path.write_text("\n".join(lines) + "\n")


def read_all() -> list[Release]:
    """The oldest first."""
    return sorted(map(Release.read, INPUTS.glob("*.txt")), key=lambda release: release.minor)


def plural_of(kind: str) -> str:
    name = kind.lower()
    if name == "endpoints":
        return name
    return re.sub(r"(?<=[^aeiou])y$", "ie", name) + ("es" if name.endswith("s") else "s")


def preference(group_version: str) -> tuple[bool, bool, list[int]]:
    """Stable comes before beta and beta before alpha, then higher numbers first."""
    version = group_version.rpartition("/")[2]
    numbers = [-int(number) for number in re.findall(r"\d+", version)]
    return "alpha" in version, "beta" in version, numbers


class Drafter:
    """Works out what a new release serves. What its sources do not say, such as short names and
    field selectors, is carried over from the nearest release that has the resource."""

    def __init__(self, version: str, modules: list[str], others: list[Release]) -> None:
        self.release = Release(version, False, modules, [], [])
        self.minor = releases.minor(version)
        self.modules = Modules(modules)
        self.packages = self.modules.group_versions()
        self.others = sorted(others, key=lambda other: (abs(other.minor - self.minor), other.minor))
        nearest = self.others[0]
        for name in nearest.order:
            is_stable = not any(preference(name)[:2])
            if is_stable and nearest.minor < self.minor and name not in self.packages:
                raise LookupError(f"none of the modules has {name}; name its new one with --module")

    def types_of(self, group_version: str) -> dict[str, Declaration]:
        package = self.packages.get(group_version)
        return self.modules.package(package).types if package else {}

    def type_name(self, group_version: str, kind: str) -> str:
        is_known = kind in self.types_of(group_version)
        return f"{short_name(self.packages[group_version])}.{kind}" if is_known else "-"

    def precedent(self, group_version: str, plural: str) -> list[Resource]:
        """Another release's lines for the resource and its subresources: of this version of it if
        there are any, and else of another."""
        group = group_version.rpartition("/")[0]
        for is_exact in (True, False):
            for other in self.others:
                rows = [r for r in other.resources if r.group == group]
                versions = [r.group_version for r in rows if r.path == plural]
                versions = [v for v in versions if v == group_version or not is_exact]
                if versions:
                    chosen = min(versions, key=preference)
                    rows = [r for r in rows if r.group_version == chosen]
                    return sorted(r for r in rows if r.path.partition("/")[0] == plural)
        return []

    def is_on(self, group_version: str, plural: str, kind: str) -> bool:
        earlier = self.precedent(group_version, plural)
        if earlier and earlier[0].group_version == group_version:
            return earlier[0].is_on
        if "beta" in group_version:
            introduced = self.types_of(group_version)[kind].lifecycle.get("Introduced", self.minor)
            return introduced < BETA_OFF_SINCE
        return "alpha" not in group_version

    def is_served(self, group_version: str, kind: str, declaration: Declaration) -> bool:
        """The modules keep the types of versions that are no longer served."""
        if declaration.lifecycle.get("Removed", self.minor + 1) <= self.minor:
            return False
        nearest = self.others[0].resources
        if any((r.group_version, r.path) == (group_version, plural_of(kind)) for r in nearest):
            return True
        markers = declaration.markers
        if "genclient" not in markers or "genclient:noVerbs" in markers:
            return False
        # Without a lifecycle, it is either a trial that is still going on or one that is long over.
        group = group_version.rpartition("/")[0]
        is_over = group_version != f"{group}/v1".lstrip("/") and kind in self.types_of(
            f"{group}/v1"
        )
        return bool(declaration.lifecycle) or not is_over

    def lines_of_kind(self, group_version: str, kind: str) -> Iterator[Resource]:
        plural, type_ = plural_of(kind), self.type_name(group_version, kind)
        declaration = self.types_of(group_version)[kind]
        scope = "cluster" if "genclient:nonNamespaced" in declaration.markers else "namespaced"
        status = f"{plural}/status"
        earlier = [row for row in self.precedent(group_version, plural) if row.path != status]
        rows = [
            replace(row, group_version=group_version, type=type_ if row.kind == kind else row.type)
            for row in earlier
        ]
        if not rows:
            verbs = declaration.markers.get("genclient:onlyVerbs", [EVERY_VERB])[0]
            options = (scope, f"verbs={verbs}", f"singularName={kind.lower()}")
            rows = [Resource(group_version, plural, kind, type_, options)]
        yield from rows
        is_stored = "update" in rows[0].options[1]
        if is_stored and any(field.name == "Status" for field in declaration.fields):
            yield Resource(group_version, status, kind, type_, (scope, "verbs=get,patch,update"))

    def from_modules(self) -> Release:
        for group_version in self.packages:
            for kind, declaration in self.types_of(group_version).items():
                if self.is_served(group_version, kind, declaration):
                    is_on = self.is_on(group_version, plural_of(kind), kind)
                    rows = self.lines_of_kind(group_version, kind)
                    self.release.resources += [row.switched(is_on) for row in rows]
        groups = [name.rpartition("/")[0] for other in self.others for name in other.order]
        return self.ordered(groups)

    def line_of_entry(self, group_version: str, entry: Json) -> Resource:
        group, _, version = group_version.rpartition("/")
        owner = f"{entry.get('group', group)}/{entry.get('version', version)}".lstrip("/")
        options = ["namespaced" if entry["namespaced"] else "cluster"]
        lists = ("verbs", "shortNames", "categories")
        options += [f"{key}={','.join(entry[key])}" for key in lists if entry.get(key)]
        words = ("singularName", "group", "version", "storageVersionHash")
        options += [f"{key}={entry[key]}" for key in words if entry.get(key)]
        for row in self.precedent(group_version, entry["name"])[:1]:
            options += [option for option in row.options if option.startswith("fields=")]
        type_ = self.type_name(owner, entry["kind"])
        return Resource(group_version, entry["name"], entry["kind"], type_, tuple(options))

    def from_discovery(self, folder: Path) -> Release:
        """`folder` is like upstream's api/discovery, whose documents have every API turned on."""
        for path in folder.glob("api*__v*.json"):
            document = json.loads(path.read_text())
            group_version = document["groupVersion"]
            kinds = {entry["name"]: entry["kind"] for entry in document["resources"]}
            for entry in document["resources"]:
                plural = entry["name"].partition("/")[0]
                is_on = self.is_on(group_version, plural, kinds[plural])
                row = self.line_of_entry(group_version, entry)
                self.release.resources.append(row.switched(is_on))
        groups = json.loads((folder / "apis.json").read_text())["groups"]
        return self.ordered([group["name"] for group in groups])

    def ordered(self, groups: list[str]) -> Release:
        def place(group_version: str) -> tuple[int, str, tuple[bool, bool, list[int]]]:
            group = group_version.rpartition("/")[0]
            return [*groups, group].index(group), group, preference(group_version)

        names = {row.group_version for row in self.release.resources if row.is_on and row.group}
        self.release.order = sorted(names, key=place)
        self.release.resources.sort()
        return self.release
