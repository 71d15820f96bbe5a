"""Each release's tables against upstream's test data, and the generator against real servers."""

import json
import shutil
import subprocess
from base64 import b64decode
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

import wire
from harness import BUILD, ROOT
from lib import apiresources, apitables, golang, releases
from lib.apiresources import Drafter, Release
from lib.apitypes import Types
from lib.client import Client
from lib.gosource import Modules

RELEASES = {release.minor: release for release in apiresources.read_all()}
USUAL = RELEASES[releases.minor(releases.NEWEST)]

# Upstream has no test data for these groups: up to 1.25, and in some or all releases since.
WITHOUT_PAIRS = [
    ("apiextensions", "apiregistration", "discovery", "flowcontrol"),
    ("apiextensions", "apiregistration"),
]


def module_folder(module: str) -> Path:
    try:
        return golang.module_folder(module)
    except releases.UnavailableError as reason:
        pytest.skip(f"NO GO: {reason}")


def pairs_of(release: Release) -> list[Path]:
    """For each served kind, the stem of a JSON and a protobuf file with every field set."""
    names = set()
    for row in release.resources:
        options = dict(option.partition("=")[::2] for option in row.options)
        group, version = options.get("group", row.group), row.group_version.rpartition("/")[2]
        if row.type != "-":
            names.add(f"{group or 'core'}.{options.get('version', version)}.{row.kind}")
    folders = [module_folder(module) for module in release.modules]
    files = (
        path
        for folder in folders
        for at in (".", "pkg/apis")
        for path in (folder / at).glob("testdata/HEAD/*.pb")
    )
    found = [path.with_suffix("") for path in files if path.stem in names]
    missing = names - {path.name for path in found}
    assert not {name for name in missing if not name.startswith(WITHOUT_PAIRS[release.minor > 25])}
    return found


def lost(given: Any, kept: Any, path: str = "") -> list[str]:
    if isinstance(given, dict) and isinstance(kept, dict):
        return [p for key in given for p in lost(given[key], kept.get(key), f"{path}.{key}")]
    if isinstance(given, list) and isinstance(kept, list) and len(given) == len(kept):
        return [p for pair in zip(given, kept, strict=True) for p in lost(*pair, path)]
    return [] if given == kept else [path]


@pytest.mark.parametrize("mode", ["exact", "like"])
@pytest.mark.parametrize("minor", [minor for minor, each in RELEASES.items() if each.modules])
def test_no_field_of_a_served_kind_is_lost_either_way(minor: int, mode: str) -> None:
    """`exact` is --api-version. `like` is a tape of that release, with the kinds that are off."""
    release = RELEASES[minor]
    if mode == "exact":
        release = replace(release, resources=[row for row in release.resources if row.is_on])
    stems = pairs_of(release)
    assert len(stems) > 50
    command = [str(BUILD / "tests/fakeapi/transcode"), str(minor), mode, *map(str, stems)]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    problems = {}
    for stem, result in zip(stems, map(json.loads, lines), strict=True):
        if "error" in result:
            problems[stem.name] = [result["error"]]
            continue
        theirs, ours = Path(f"{stem}.pb").read_bytes(), b64decode(result["protobuf"])
        problems[stem.name] = [
            *result["named"],
            *wire.differences(wire.content_of(theirs), wire.content_of(ours)),
            *lost(json.loads(Path(f"{stem}.json").read_text()), result["json"]),
        ]
    assert not {name: found for name, found in problems.items() if found}


@pytest.fixture(scope="module")
def usual_modules() -> Modules:
    module_folder(USUAL.modules[0])
    return Modules(USUAL.modules)


def test_the_modules_give_the_types_that_the_server_s_binary_gave(usual_modules: Modules) -> None:
    made = Types(usual_modules, {row.type for row in USUAL.resources})
    assert made.fields == apitables.types_of(USUAL.minor)
    ours = {tuple(line.split()[:2]): line for line in made.traits}
    for line in apitables.lines_of("traits.txt", USUAL.minor):
        if line.split()[0] in made.fields:
            assert ours[tuple(line.split()[:2])] == line


def outline(release: Release) -> set[tuple[object, ...]]:
    """All but what is carried over from an older release, or added by hand."""
    return {
        (row.group_version, row.path, row.kind, row.type, *row.options[:2], row.is_on)
        for row in release.resources
    }


@pytest.mark.usefixtures("usual_modules")
def test_the_modules_give_the_resources_that_the_server_had() -> None:
    older = [release for release in RELEASES.values() if release.minor < USUAL.minor]
    drafted = Drafter(USUAL.version, USUAL.modules, older).from_modules()
    assert outline(drafted) == outline(USUAL)
    assert sorted(drafted.order) == sorted(USUAL.order)


@pytest.mark.usefixtures("usual_modules")
@pytest.mark.xdist_group("oracle")
def test_discovery_documents_give_the_input(oracle: Client, tmp_path: Path) -> None:
    groups = [group for group in oracle.get("/apis")["groups"] if "example" not in group["name"]]
    (tmp_path / "apis.json").write_text(json.dumps({"groups": groups}))
    versions = (version["groupVersion"] for group in groups for version in group["versions"])
    for path in ("api/v1", *(f"apis/{version}" for version in versions)):
        (tmp_path / f"{path.replace('/', '__')}.json").write_text(
            json.dumps(oracle.get(f"/{path}"))
        )
    read = Drafter(USUAL.version, USUAL.modules, [*RELEASES.values()]).from_discovery(tmp_path)
    assert read.resources == sorted(row for row in USUAL.resources if row.is_on)
    assert read.order == USUAL.order


@pytest.mark.usefixtures("usual_modules")
def test_one_command_adds_a_release_and_makes_the_tables_that_are_there(tmp_path: Path) -> None:
    for folder in ("tools/lib", "tools/releases", "fixtures/api"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    generator = shutil.copy(ROOT / "tools/generate-api-tables", tmp_path / "tools")
    # Nothing had to be added by hand to this one.
    (tmp_path / "tools/releases/1.36.txt").unlink()
    subprocess.run([generator, RELEASES[36].version], check=True)
    for path in [*(ROOT / "fixtures/api").iterdir(), RELEASES[36].path]:
        assert (tmp_path / path.relative_to(ROOT)).read_text() == path.read_text(), path


@pytest.mark.usefixtures("usual_modules")
def test_a_group_that_has_moved_to_another_module_is_not_left_out() -> None:
    modules = [module for module in USUAL.modules if "apiextensions" not in module]
    with pytest.raises(LookupError, match="has apiextensions"):
        Drafter(USUAL.version, modules, [RELEASES[USUAL.minor - 1]])
