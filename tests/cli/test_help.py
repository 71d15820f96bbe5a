"""--help, the manual page and completion agree with each other, and with what is parsed."""

import functools
import json
import os
import re
import shlex
import signal
import subprocess

import pytest

from harness import (
    BUILD,
    KUBETAPE,
    PODS,
    ROOT,
    SCHEDULER,
    Running,
    kubetape,
    make_tape,
    node,
    pod,
    script,
)
from terminal import Terminal


@functools.cache
def explanations():
    overview = kubetape("--help").stdout
    names = re.findall(r"^  ([a-z-]+(?: [a-z]+)?)  +[A-Z]", overview, re.MULTILINE)
    assert {"serve", "tape info", "completion offers"} < set(names)
    return {name: kubetape(*name.split(), "--help").stdout for name in names}


def options_of(command):
    return re.findall(r"^  (?:-., )?(--[a-z-]+)", explanations()[command], re.MULTILINE)


def example_of(command):
    return explanations()[command].partition("\nExample:\n  ")[2].strip()


def offers(line):
    answer = kubetape("completion", "offers", f"kubetape {line}").stdout
    return [offer.split("\t")[0] for offer in answer.splitlines()[2:]]


@pytest.fixture
def path(tmp_path, monkeypatch):
    """A folder on PATH that holds kubetape."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/kubetape").symlink_to(KUBETAPE)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return tmp_path / "bin"


def test_the_version_is_the_project_s():
    version = re.search(r"^  version: '(.*)'", (ROOT / "meson.build").read_text(), re.MULTILINE)[1]
    assert kubetape("--version").stdout == kubetape("version").stdout == f"kubetape {version}\n"


def test_help_is_the_same_however_it_is_asked_for():
    for topic in ("", "tape", "tape cut", "serve"):
        words = topic.split()
        ways = [["help", *words], ["--help", *words], [*words, "--help"], [*words, "-h"]]
        [text] = {kubetape(*way).stdout for way in ways}
        assert text.startswith(f"Usage: kubetape {topic}")
        assert re.search(rf"\nExamples?:\n  kubetape {topic}", text)
    assert 'did you mean "serve"?' in kubetape("help", "sevre", code=2).stderr


def test_help_fits_a_terminal():
    texts = [kubetape("help", *topic).stdout for topic in ([], ["faults"], ["fault"])]
    for line in "".join([*texts, *explanations().values()]).splitlines():
        assert len(line) <= 80 or line.startswith("  kubetape "), line


def test_each_command_parses_and_completes_just_the_options_that_it_shows():
    for command in explanations():
        shown = options_of(command)
        assert len(shown) == len(set(shown))
        assert [o for o in offers(f"{command} -") if o not in ("--help", "--")] == shown
        complaint = kubetape(*command.split(), "--" + "x" * 30, code=2).stderr
        assert re.findall(r"--[a-z-]+", complaint)[1:] == shown


def test_the_manual_page_is_clean_and_says_all_that_help_does():
    page = BUILD / "kubetape.1"
    assert page.read_text() == kubetape("manual").stdout

    def render(*command, width=80):
        variables = {**os.environ, "MANWIDTH": str(width), "LC_ALL": "C.UTF-8"}
        run = subprocess.run([*command, page], capture_output=True, text=True, env=variables)
        assert (run.returncode, run.stderr) == (0, "")
        return run.stdout

    assert render("mandoc", "-Tlint", "-Wwarning") == ""
    assert render("groff", "-man", "-ww", "-z", "-Tutf8") == ""
    assert max(map(len, render("man", "--warnings=w", "-l").splitlines())) <= 80
    text = render("man", "--warnings=w", "-l", width=1000)
    sections = dict(re.findall(r"^   (\S.*)\n((?:(?:    .*)?\n)*)", text, re.MULTILINE))
    assert list(sections) == list(explanations())
    for command, section in sections.items():
        assert re.findall(r"^ {7}(?:-., )?(--[a-z-]+)", section, re.MULTILINE) == options_of(
            command
        )
        assert example_of(command) in section
    kinds = offers("serve --fault ")
    assert "hold" in kinds
    for kind in kinds:
        assert re.search(rf"^ {{7}}{kind}\b", text.partition("\nFAULTS\n")[2], re.MULTILINE)


def test_every_example_works(start, tmp_path, path, monkeypatch):
    script(path / "kube-scheduler", f"exec {SCHEDULER}")
    script(path / "kubectl", "test -r $KUBECONFIG")
    script(tmp_path / "my-controller", "test -r $KUBECONFIG")
    (tmp_path / "manifests").mkdir()
    (tmp_path / "manifests/node.json").write_text(json.dumps(node("a")))
    (tmp_path / "audit.log").write_text(json.dumps(node("a")))
    events = [(1, "MODIFIED", pod("web-0", on="a")), (1800, "ADDED", node("b"))]
    long = make_tape(tmp_path / "long.tape", [node("a"), pod("web-0")], *events)
    server = start("replay", long, "--paused")
    client = server.client()
    config = (server.folder / "kubeconfig").read_text()
    context = re.search(r'current-context"?: *"?([\w-]+)', config)[1]
    (tmp_path / "kubeconfig").write_text(re.sub(rf"\b{context}\b", "staging", config))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    for shard in (1, 2, 3):
        share = ["--shard", f"{shard}/3", "-o", f"shard-{shard}"]
        kubetape("test", "scheduler/bind-refused", *share, "--", SCHEDULER)

    # What one that would run for minutes says once it is under way, and its code after Ctrl-C.
    slow = {"test": ("runs with seed", 3), "explore": ("exploring", 3), "record": ("recording", 0)}
    refusals = {"checks": "--as"}
    last = ["snapshot remove"]
    for number, command in enumerate(sorted(explanations(), key=last.count)):
        example, tape = example_of(command), tmp_path / "incident.tape"
        assert example.startswith(f"kubetape {command}")
        tape.unlink(missing_ok=True)
        if "-o incident.tape" not in example:
            tape.symlink_to(ROOT / "fixtures/tapes/full-node.tape" if command == "replay" else long)
        if command == "fault step":
            scheduler = server.client("kube-scheduler")
            watch = scheduler.watch(
                f"{PODS}?resourceVersion={client.get(PODS)['metadata']['resourceVersion']}"
            )
            client.call("POST", PODS, pod("held"))
        if command in slow:
            running = Running(tmp_path / f"example-{number}", *shlex.split(example)[1:])
            try:
                running.says(slow[command][0])
            finally:
                running.stop(slow[command][1], signal.SIGINT)
            continue
        shell = ["bash", "-o", "pipefail", "-c", example]
        run = subprocess.run(shell, capture_output=True, text=True, timeout=120)
        assert run.returncode == (2 if command in refusals else 0), example + run.stderr
        assert refusals.get(command, "") in run.stderr
    assert next(watch)["object"]["metadata"]["name"] == "held"


def test_every_offered_value_is_accepted():
    for start in ("serve --api-version", "serve --simulate", "serve --as", "replay --speed"):
        assert offers(f"{start} ")
        for value in offers(f"{start} "):
            kubetape(*start.split(), value, "--help")
    for role in ("scheduler", "gc"):
        checks = ",".join(offers(f"replay --as {role} --checks "))
        run = kubetape("replay", "absent", "--as", role, "--checks", checks, "--", "true", code=2)
        assert "absent" in run.stderr
    listed = [line.split()[0] for line in kubetape("test", "--list").stdout.splitlines()]
    assert [name for suite in offers("test ") for name in offers(f"test {suite}/")] == listed
    kinds = re.findall(r"^  ([a-z-]+) ", kubetape("help", "faults").stdout, re.MULTILINE)
    assert offers("fault add ") == kinds
    assert offers("explore --faults ") == [*kinds, "legal", "none"]
    assert offers("fault add restart at=1s resource=pods namespace=n name=p labels=a ") == [
        "verb=",
        "commit=",
        "every=",
        "nth=",
        "count=",
        "chance=",
        "optional=",
    ]


@pytest.mark.parametrize(
    "line", ["", "k", "k '", "k \\", "k x y", "k tape x ", "k serve --x=", "k help [ "]
)
def test_a_line_that_leads_nowhere_gets_an_answer(line):
    run = kubetape("completion", "offers", line)
    assert (run.stdout.splitlines()[0], run.stderr) == ("nothing", "")


# What is typed before Tab, and the line after it. A shell may close a quote, so quotes are dropped.
COMPLETIONS = {
    "rec": "record ",
    "--v": "--version ",
    "tape ex": "tape export ",
    "help player sp": "help player speed ",
    "serve --kube": "serve --kubeconfig-out ",
    "serve --as s": "serve --as scheduler ",
    "serve --as=g": "serve --as=gc ",
    "serve --api-version 1.9": "serve --api-version 1.9 ",
    "serve --simulate gc,ku": "serve --simulate gc,kubelet ",
    "serve --listen localhost:80 --nod": "serve --listen localhost:80 --nodes ",
    "serve --nodes inc": "serve --nodes inc",
    "serve --as gc --checks orphans": "serve --as gc --checks orphans-collected ",
    "serve --as scheduler --checks orphans": "serve --as scheduler --checks orphans",
    "serve --fault stale": "serve --fault stale-list ",
    "serve --fault 'hold resou": "serve --fault hold resource=",
    "serve --fault 'status code=500 verb=get,pa": "serve --fault status code=500 verb=get,patch ",
    "fault add recreate-n": "fault add recreate-node ",
    "fault add hold resou": "fault add hold resource=",
    "fault add hold resource=configm": "fault add hold resource=configmaps ",
    "requests verb=cr": "requests verb=create ",
    "player speed m": "player speed max ",
    "test sch": "test scheduler ",
    "test gc/cas": "test gc/cascade ",
    "test min": "test mine/",
    "test mine/a": "test mine/a\\ b.yaml ",
    "test gc -o inc": "test gc -o inc",
    "test gc -o min": "test gc -o mine/",
    "test gc --junit=inc": "test gc --junit=incident.tape ",
    "tape info inc": "tape info incident.tape ",
    "tape info incident.tape --j": "tape info incident.tape --json ",
    "tape export incident.tape > inc": "tape export incident.tape > incident.tape ",
    "test gc -- my-own-sch": "test gc -- my-own-scheduler ",
    "test gc -- bin/my": "test gc -- bin/my-own-scheduler ",
    "test gc -- my-own-scheduler inc": "test gc -- my-own-scheduler incident.tape ",
}

# Ctrl-T prints the line between marks, and empties it.
BASH = r"""bind -x '"\C-t": printf "\n<%s>%s\n" "$READLINE_LINE" END; READLINE_LINE='"""
ZSH = r"""show() { printf "\n<%s>%s\n" "$BUFFER" END; BUFFER= }; zle -N show; bindkey '^T' show"""
SHELLS = {
    "bash": ("bash --norc", f"{BASH}; source <(kubetape completion bash)"),
    "bash-completion": (
        "bash --norc",
        f"{BASH}; source /usr/share/bash-completion/bash_completion",
    ),
    "zsh": ("zsh -f", f"{ZSH}; autoload compinit; compinit -uD; source <(kubetape completion zsh)"),
    "zsh-fpath": (
        "zsh -f",
        f"{ZSH}; fpath=(~+/completions $fpath); autoload compinit; compinit -uD",
    ),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(tmp_path, path, shell):
    for folder in ("mine", "completions"):
        (tmp_path / folder).mkdir()
    for name in ("mine/a b.yaml", "incident.tape"):
        (tmp_path / name).touch()
    for name in ("kubetape.bash", "_kubetape"):
        (tmp_path / "completions" / name).symlink_to(BUILD / name)
    script(path / "my-own-scheduler", "true")
    command, setup = SHELLS[shell]
    variables = {"PS1": "ready> ", "HOME": str(tmp_path), "BASH_COMPLETION_USER_DIR": str(tmp_path)}
    with Terminal(command.split(), columns=200, **variables) as terminal:
        terminal.shows("ready> ")
        terminal.type(f"{setup}; PS1=$((6 * 7))'> '\n")
        terminal.shows("42> ")

        def press(keys):
            terminal.screen = ""
            terminal.type(f"kubetape {keys}\x14")
            terminal.shows(">END")
            return re.search(r"<kubetape (.*)>END", terminal.screen)[1].replace("'", "")

        assert {typed: press(f"{typed}\t") for typed in COMPLETIONS} == COMPLETIONS
        terminal.type("kubetape snapshot \t\t")
        for word in ("save", "list", "remove"):
            terminal.shows(word)
        if shell.startswith("zsh"):
            terminal.shows("Forget a snapshot.")
