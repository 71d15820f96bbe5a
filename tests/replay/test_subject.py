"""COMMAND: how it is started, and that it never outlives kubetape."""

import os
import pty
import signal

import pytest

from harness import KUBETAPE, SCHEDULER, is_alive, kubetape, make_tape, node, pod, script
from lib.client import wait_for

# One child ignores SIGTERM, and another leaves the process group and its parent.
STUBBORN = """
trap '' TERM
sleep 600 & echo $! >>pids
(setsid sleep 600 & echo $! >>pids)
echo $$ >>pids
"""


def pids(tmp_path):
    path = tmp_path / "pids"
    return wait_for(
        "the processes",
        lambda: path.exists() and len(found := path.read_text().split()) == 3 and found,
    )


def test_without_checks_the_output_and_exit_code_are_the_command_s():
    run = kubetape(
        "serve",
        "--",
        "sh",
        "-c",
        'test "$1" = "$KUBECONFIG" && cat && echo {port}{x}; exit 5',
        "-",
        "{kubeconfig}",
        input="in ",
        code=5,
    )
    assert run.stdout.startswith("in ")
    assert 1024 < int(run.stdout[3:].removesuffix("{x}\n")) < 65536
    kubetape("serve", "--", "sh", "-c", "kill -KILL $$", code=128 + signal.SIGKILL)


def test_what_a_command_leaves_behind_is_ended(tmp_path):
    kubetape("serve", "--", script(tmp_path / "s", STUBBORN))
    assert not any(map(is_alive, pids(tmp_path)))
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_command_never_outlives_kubetape(start, tmp_path, how):
    running = start("serve", "--", script(tmp_path / "s", STUBBORN + "wait"))
    started = pids(tmp_path)
    running.stop(-how if how == signal.SIGKILL else 128 + how, how)
    if how == signal.SIGKILL:
        wait_for("the guardian", lambda: not any(map(is_alive, started)))
    assert not any(map(is_alive, started))


def test_a_command_can_read_the_terminal():
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(KUBETAPE, [KUBETAPE, "serve", "--", "sh", "-c", "read code; exit $code"])
    os.write(terminal, b"6\n")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 6
    os.close(terminal)


def test_a_command_that_cannot_run(tmp_path):
    (tmp_path / "broken").write_text("#!/no/such/interpreter\n")
    (tmp_path / "broken").chmod(0o755)
    for command, complaint in (
        ("absent", "not on PATH"),
        ("./absent", "not there"),
        ("/tmp", "not a program"),
        ("./broken", "No such file"),
    ):
        assert complaint in kubetape("serve", "--", command, code=2).stderr


@pytest.mark.parametrize(
    ("version", "words", "expected"),
    [
        (
            "I0101 a log line\nKubernetes v1.18.8",
            ["-v=2"],
            "--leader-elect=false --secure-port=0 --port=0 -v=2",
        ),
        ("Kubernetes v1.34.3-vendor.1", [], "--leader-elect=false --secure-port=0"),
        ("my own build", [], "--leader-elect=false --secure-port=0"),
        ("Kubernetes v1.18.8", ["--kubeconfig={kubeconfig}"], ""),
    ],
)
def test_a_launcher_gives_the_flags_of_the_release(tmp_path, version, words, expected):
    subject = script(
        tmp_path / "kube-scheduler",
        f'[ "$1" = --version ] && echo "{version}" && exit; shift; echo "$@"',
    )
    assert kubetape("serve", "--", subject, *words).stdout.strip() == expected


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("echo broken >&2; exit 4", "the subject exited with code 4, and never connected"),
        ("kill -SEGV $$", "the subject was killed by SIGSEGV, and never connected"),
        ("exec sleep 600", "the subject never connected in 1s"),
    ],
)
def test_a_subject_that_never_gets_going_is_inconclusive(tmp_path, body, reason):
    tape = make_tape(tmp_path / "t.tape", [node("a")])
    run = kubetape(
        "replay",
        tape,
        "--as",
        "scheduler",
        "--timeout",
        "1s",
        "--",
        script(tmp_path / "s", f"echo hello; {body}"),
        code=3,
    )
    assert reason in run.stdout
    assert "hello" not in run.stdout.replace("| hello", "") + run.stderr
    with open(run.stdout.partition("log: ")[2].strip()) as log:
        assert log.readline() == "hello\n"


def test_a_flooded_log_keeps_its_start_and_its_end(tmp_path):
    tape = make_tape(tmp_path / "t.tape", [node("a"), pod("p")])
    subject = script(
        tmp_path / "s", f"echo first; head -c 100000000 /dev/zero; echo last; exec {SCHEDULER}"
    )
    kubetape("replay", tape, "--as", "scheduler", "--settle", "0", "--log", "log", "--", subject)
    log = (tmp_path / "log").read_bytes()
    assert log.startswith(b"first\n")
    assert log.endswith(b"last\n")
    assert b"kubetape left out" in log
    assert len(log) < 9 << 20


def test_asking_for_the_release_gives_no_way_into_a_cluster(tmp_path):
    subject = script(tmp_path / "kube-scheduler", '[ "$1" != --version ] || echo $KUBECONFIG >seen')
    kubetape("serve", "--", subject)
    assert (tmp_path / "seen").read_text() == "/dev/null\n"
