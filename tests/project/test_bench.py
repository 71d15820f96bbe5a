"""The benchmarks do their work on a few objects. Nothing here depends on how long it takes."""

import subprocess

from harness import KUBETAPE, ROOT, real
from lib.releases import NEWEST


def table_of(tool, *arguments):
    command = [ROOT / "tools" / tool, "--kubetape", KUBETAPE, *arguments]
    run = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    rows = [line[2:-2].split(" | ") for line in run.stdout.splitlines() if line.startswith("|")]
    return {row[0]: row[1:] for row in rows[2:]}


def documented(heading):
    """The rows of the first table under a heading of the manual."""
    section = (ROOT / "docs/reference/performance.md").read_text().split(f"\n## {heading}\n")[1]
    table = next(block for block in section.split("\n\n") if block.startswith("|"))
    return [line[2:].split(" | ")[0] for line in table.splitlines()[2:]]


def test_the_comparison_gives_the_rows_of_the_manual():
    real(NEWEST, "kube-apiserver")
    table = table_of("bench", "--pods", "5", "--watchers", "2", "--rest", "0.1", "--no-scheduler")
    rows = documented("Against etcd and kube-apiserver")
    assert list(table) == [row for row in rows if "kube-scheduler" not in row]
    assert all(len(cells) == 3 for cells in table.values())


def test_a_small_share_of_the_big_cluster_gives_the_rows_of_the_manual():
    real(NEWEST, "kube-scheduler")
    table = table_of("bench-scale", "0.0002", "--rest", "0.5")
    assert list(table) == documented("A big cluster")
    assert table["events"] == ["200"]
    assert table["to kube-scheduler: the verdict"] == ["pass"]
    assert table["to kube-scheduler: binds judged"] == ["1"]


def test_a_small_share_of_growth_gives_the_rows_of_the_manual():
    assert list(table_of("bench-growth", "--share", "0.005")) == documented("Growth")


def test_growth_measures_only_the_chosen_rows():
    table = table_of("bench-growth", "--share", "0.01", "--only", "Services")
    assert {title: cells[0] for title, cells in table.items()} == {"creating Services": "4"}
