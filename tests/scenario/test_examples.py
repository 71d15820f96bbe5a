"""The controller in examples/copier, and its scenario."""

import json

import jsonschema
import pytest
import yaml

from harness import ROOT, kubetape, script

COPIER = ROOT / "examples/copier/copier.py"
SCENARIO = ROOT / "examples/copier/missed-deletion.yaml"


def verdict(scenario, *flags, code):
    run = kubetape("test", "--json", scenario, "--", COPIER, *flags, code=code)
    [result] = json.loads(run.stdout)["results"]
    return result


def variant(folder, *faults):
    """The example's story, with these faults in place of its gap."""
    scenario = yaml.safe_load(SCENARIO.read_text())
    steps = [step for step in scenario["steps"] if not step.keys() & {"fault", "end"}]
    steps[1:1] = [{"fault": fault} for fault in faults]
    steps[-1]["expect"]["within"] = "15s"
    (folder / "variant.yaml").write_text(yaml.safe_dump({**scenario, "steps": steps}))
    return folder / "variant.yaml"


def test_the_scenario_fits_the_schema():
    schema = json.loads((ROOT / "suites/scenario.schema.json").read_text())
    assert jsonschema.Draft7Validator(schema).is_valid(yaml.safe_load(SCENARIO.read_text()))


def test_the_correct_controller_passes():
    [gap] = verdict(SCENARIO, code=0)["faults"]
    assert gap["fired"]


def test_the_bug_leaves_a_copy_behind():
    [failure] = verdict(SCENARIO, "--bug", code=1)["failures"]
    assert "copies/old" in failure["message"]


def test_a_client_that_asks_again_after_410_has_to_list_too(tmp_path):
    eager = script(tmp_path / "eager", "")
    eager.write_text(COPIER.read_text().replace("timeout_seconds=WATCH_SECONDS,", ""))
    kubetape("test", SCENARIO, "--", eager)
    assert "copies/old" in kubetape("test", SCENARIO, "--", eager, "--bug", code=1).stdout


def test_the_bug_does_not_show_without_the_gap(tmp_path):
    assert verdict(variant(tmp_path), "--bug", code=0)["faults"] == []


@pytest.mark.parametrize(
    "fault",
    [
        "status code=500 verb=delete count=1",
        "reset verb=update commit=yes count=1",
        "disconnect resource=configmaps",
    ],
)
def test_the_correct_controller_outlasts_other_faults(fault, tmp_path):
    [met] = verdict(variant(tmp_path, fault), code=0)["faults"]
    assert met["fired"]
