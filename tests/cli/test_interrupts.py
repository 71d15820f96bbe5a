"""Ctrl-C at any stage of any command: it ends, and leaves no process and no stray file."""

import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import (
    KUBETAPE,
    SCHEDULER,
    Running,
    configmap,
    is_alive,
    kubetape,
    make_tape,
    node,
    script,
)
from lib.client import wait_for
from terminal import Terminal

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@pytest.fixture
def begin(tmp_path):
    """Starts kubetape with no added option. At the end no temporary file may be left."""
    started = []

    def begin(*arguments, **options):
        started.append(Running(tmp_path / f"begun-{len(started)}", *arguments, **options))
        return started[-1]

    yield begin
    for running in started:
        running.process.kill()
        running.process.wait()
    assert list((tmp_path / "tmp").iterdir()) == []


def noted_pid():
    path = Path("pid")
    pid = wait_for("the child", lambda: path.exists() and path.read_text().strip())
    path.unlink()
    return pid


@pytest.fixture
def silent(tmp_path, monkeypatch):
    """A cluster that takes connections and says nothing. It may be given a credential plugin."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)

        def configure(user):
            server = f"https://127.0.0.1:{listener.getsockname()[1]}"
            config = {
                "current-context": "c",
                "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
                "clusters": [{"name": "c", "cluster": {"server": server}}],
                "users": [{"name": "u", "user": user}],
            }
            (tmp_path / "kubeconfig").write_text(json.dumps(config))
            monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
            return listener

        yield configure


def test_while_a_server_keeps_silent(begin, silent):
    listener = silent({"token": "t"})
    steering = kubetape("--help").stdout.partition("running server:\n")[2].partition("\n\n")[0]
    commands = [line[:20].split() for line in steering.splitlines() if line[2] != " "]
    assert ["fault", "add"] in commands
    operands = {"add": ["hold"], "speed": ["2"], "save": ["s"], "remove": ["1"]}
    for words in [*commands, ["proxy", "--read-only"], ["record", "-o", "t.tape"]]:
        more = ["1"] if words == ["fault", "step"] else operands.get(words[-1], [])
        running = begin(*words, *more)
        with listener.accept()[0]:
            running.stop(3 if words[0] == "record" else -signal.SIGINT)
    assert not Path("t.tape").exists()


@pytest.mark.parametrize("command", ["clients", "proxy --read-only", "record -o t.tape"])
def test_a_credential_plugin_is_ended(begin, silent, tmp_path, command):
    plugin = script(tmp_path / "plugin", "trap '' INT TERM; echo $$ >pid; exec sleep 600")
    version = "client.authentication.k8s.io/v1"
    silent({"exec": {"apiVersion": version, "command": str(plugin), "interactiveMode": "Never"}})
    running = begin(*command.split())
    pid = noted_pid()
    running.stop(3 if "record" in command else -signal.SIGTERM, signal.SIGTERM)
    assert not is_alive(pid)


@pytest.mark.parametrize("command", ["serve", "test scheduler", "explore --as scheduler"])
def test_while_a_subject_is_asked_for_its_release(begin, tmp_path, command):
    subject = script(tmp_path / "kube-scheduler", "trap '' TERM; echo $$ >pid; exec sleep 600")
    running = begin(*command.split(), "--", subject)
    pid = noted_pid()
    running.stop(-signal.SIGINT)
    assert not is_alive(pid)


@pytest.mark.parametrize("how", SIGNALS)
def test_while_a_server_is_loading(begin, tmp_path, how):
    running = begin("serve", "--load", "-", stdin=subprocess.PIPE)
    wait_for("its folder", lambda: list((tmp_path / "tmp").iterdir()))
    running.stop(-how, how)


@pytest.mark.parametrize("how", SIGNALS)
@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("serve --save saved.tape", None),
        ("replay long.tape --as scheduler --save saved.tape", 3),
        ("test scheduler/lagging-watch --junit junit.xml", 3),
        ("explore --as scheduler -j 1", 3),
    ],
)
def test_while_a_subject_runs(begin, tmp_path, words, code, how):
    make_tape(tmp_path / "long.tape", [node("a")], (3600, "ADDED", node("b")))
    subject = script(tmp_path / "s", f"echo $$ >pid; exec {SCHEDULER}")
    running = begin(*words.split(), "--", subject)
    pid = noted_pid()
    running.stop(code or 128 + how, how)
    assert not is_alive(pid)
    if "--save" in words:
        kubetape("tape", "verify", "saved.tape")
    if "--junit" in words:
        assert "the run was interrupted" in Path("junit.xml").read_text()


def test_a_key_that_is_held_down(begin, tmp_path):
    subject = script(tmp_path / "s", f"echo $$ >pid; exec {SCHEDULER}")
    running = begin("serve", "--save", "saved.tape", "--", subject)
    pid = noted_pid()

    def press():
        running.process.send_signal(signal.SIGINT)
        return running.process.poll() is not None

    wait_for("its end", press)
    assert running.process.returncode in (130, -signal.SIGINT)
    assert not is_alive(pid)
    kubetape("tape", "verify", "saved.tape")


def test_nohup_is_respected(begin, tmp_path):
    subject = script(tmp_path / "s", f"echo $$ >pid; exec {SCHEDULER}")
    running = begin(
        *("test", "scheduler/bind-refused", "--", subject),
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    )
    noted_pid()
    running.stop(0, signal.SIGHUP)


def test_closing_the_terminal_ends_a_run_in_good_order(begin, tmp_path):
    subject = script(tmp_path / "s", f"echo $$ >pid; exec {SCHEDULER}")
    with Terminal([KUBETAPE, "explore", "--as", "scheduler", "-j", 1, "--", subject]) as terminal:
        pid = noted_pid()
        terminal.hang_up()
        assert terminal.process.wait(60) == 3
    assert not is_alive(pid)
    assert json.loads(Path("results/explore.json").read_text())["cutShort"]


@pytest.mark.parametrize("how", SIGNALS)
def test_an_import_leaves_no_half_of_a_tape(begin, how):
    running = begin("tape", "import", "-", "-o", "t.tape", stdin=subprocess.PIPE)
    wait_for("the tape", Path("t.tape").exists)
    running.stop(-how, how)
    assert not Path("t.tape").exists()


def test_reading_a_long_tape(begin, tmp_path):
    events = [(second, "ADDED", configmap(f"c{second}")) for second in range(1, 20000)]
    tape = make_tape(tmp_path / "long.tape", [node("a")], *events)
    for command in ("log", "export"):
        with subprocess.Popen([KUBETAPE, "tape", command, tape], stdout=subprocess.PIPE) as process:
            process.stdout.read(1)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT

    def is_cut_short():
        running = begin("tape", "cut", tape, "--anonymise", "-o", "cut.tape")
        wait_for("the new tape", Path("cut.tape").exists)
        running.process.send_signal(signal.SIGINT)
        code = running.process.wait(60)
        if not Path("cut.tape").exists():
            return code == -signal.SIGINT
        # It was faster than the signal.
        assert kubetape("tape", "export", "cut.tape").stdout.count("\n") == len(events) + 1
        os.unlink("cut.tape")
        return False

    assert any(is_cut_short() for _ in range(10))


def test_a_recorder_says_what_it_waits_for(start, begin):
    cluster = start("serve")
    cluster.says("serving")
    recorder = begin("record", "-o", "t.tape", "--kubeconfig", cluster.folder / "kubeconfig")
    recorder.says("recording")
    cluster.process.send_signal(signal.SIGSTOP)
    try:
        recorder.process.send_signal(signal.SIGINT)
        recorder.says("Ctrl-C stops now")
        recorder.stop(0)
    finally:
        cluster.process.send_signal(signal.SIGCONT)
    kubetape("tape", "verify", "t.tape")


def test_a_credential_plugin_starts_as_from_a_shell(silent, tmp_path, monkeypatch) -> None:
    """It is found on kubetape's own PATH, has signals as usual, and can open /dev/stdout."""
    version = "client.authentication.k8s.io/v1"
    body = "exec /bin/grep -E '^Sig(Blk|Ign)' /proc/self/status >>/dev/stdout 2>&1 >signals"
    script(tmp_path / "my-plugin", body)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    plugin = {"apiVersion": version, "command": "my-plugin", "interactiveMode": "Never"}
    silent({"exec": plugin | {"env": [{"name": "PATH", "value": "/nowhere"}]}})
    assert "did not print an ExecCredential" in kubetape("clients", code=3).stderr
    masks = [int(mask, 16) for mask in Path("signals").read_text().split()[1::2]]
    assert [mask & 0x7FFFFFFF for mask in masks] == [0, 0]
