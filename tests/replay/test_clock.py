"""Skipping idle time. The subject in sleeper/ exits if it is rushed, or if its clock is wrong."""

import ctypes
import fcntl
import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pytest

from harness import ROOT, SCHEDULER, configmap, kubetape, make_tape, node, pod, real, script
from lib import golang, releases
from lib.client import wait_for
from webhook import allow, certify, configuration, rule, serving

HOUR = 3600
# For how long something outside the run keeps the subject waiting. No test depends on its length.
A_WHILE = 0.3


@pytest.fixture(scope="session")
def sleeper(tmp_path_factory):
    """It is stripped, as a release is. One worker builds it for all."""
    base = tmp_path_factory.getbasetemp()
    path = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "sleeper"
    try:
        command = [golang.go(), "build", "-ldflags=-s -buildid=", "-o", path]
    except releases.UnavailableError as reason:
        pytest.skip(f"NO GO: {reason}")
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            subprocess.run(command, cwd=ROOT / "tests/replay/sleeper", check=True)
    return path


def run(*command, steps="{expect: {configmap: done, within: 3h}}", options=(), code=0, **more):
    Path("wait.yaml").write_text(f"role: controller\nsteps: [{steps}]\n")
    done = kubetape("test", "wait.yaml", "--json", *options, "--", *command, code=code, **more)
    return json.loads(done.stdout)["results"][0]


def has_skipped(result, about):
    """Whether about so much passed, which on real time would be more than the test's timeout."""
    return (
        result["seconds"] > 0.9 * about > result["wallSeconds"] and "realTimeReason" not in result
    )


def reason_for_real_time(result):
    assert result["seconds"] == result["wallSeconds"]
    return result["realTimeReason"]


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def database():
    """It is slow to answer."""

    def serve():
        while True:
            try:
                connection, _ = listener.accept()
            except OSError:
                return
            with connection:
                time.sleep(A_WHILE)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)


def test_an_hour_s_sleep_is_skipped_with_its_pings_and_no_timer_is_overshot(sleeper):
    naps = [f"sleep={span}" for span in ("1ms", "7ms", "333ms", "29.9s", "1h")]
    assert has_skipped(run(sleeper, *naps, "create=done"), HOUR)


def test_a_deadline_still_fails_a_subject_that_is_late(sleeper):
    steps = "{expect: {configmap: done, within: 30m}}"
    result = run(sleeper, "sleep=35m", "create=done", steps=steps, code=1)
    assert "waited 30m00s in vain" in result["failures"][0]["message"]
    assert has_skipped(result, HOUR / 2)


def test_the_real_clock_is_left_alone(sleeper):
    result = run(sleeper, "sleep=100ms", "create=done", options=("--clock", "real"))
    assert result["seconds"] == result["wallSeconds"]
    assert "realTimeReason" not in result


def test_work_and_requests_in_flight_are_not_idleness(sleeper):
    work = ["compute", *(f"create=big-{n}" for n in range(6)), "list"]
    assert has_skipped(run(sleeper, "sleep=10m", *work, "create=done"), 600)


def test_a_starved_subject_is_not_idle(sleeper):
    """It gets a processor only when a loop, which it shares that with, does not want it."""
    core = str(min(os.sched_getaffinity(0)))
    loop = ["taskset", "-c", core, "timeout", "3", "sh", "-c", "while :; do :; done"]
    starved = ["taskset", "-c", core, "nice", "-n", "15", sleeper]
    with subprocess.Popen(loop):
        work = [what for n in range(5) for what in ("sleep=2m", f"create=map-{n}")]
        assert has_skipped(run(*starved, *work, "create=done"), 600)


def test_programs_behind_a_script_share_the_clock_and_may_talk(sleeper):
    address = free_address()
    wrapper = script(
        Path("both.sh").absolute(),
        f"{sleeper} serve={address} sleep=20m create=first &\n"
        f"env A=b {sleeper} sleep=30m ask={address} ask={address} create=done 2>&1 | tee out &\n"
        "wait",
    )
    steps = (
        "{expect: {configmap: first, within: 1h}}, {expect: {configmap: done, never: 5m}},"
        "{expect: {configmap: done, within: 10m}}"
    )
    assert has_skipped(run(wrapper, steps=steps), HOUR / 2)


def test_a_go_program_s_go_child_has_the_clock_too(sleeper):
    assert has_skipped(run(sleeper, "sleep=10m", f"idly-run={sleeper} sleep=10m create=done"), 1200)


def test_a_restarted_subject_has_the_clock_from_its_start(sleeper):
    steps = (
        "{await: {configmap: done}}, {delete: {configmap: done}}, {wait: 1h}, {restart: subject},"
        "{expect: {configmap: done}}, {wait: 1h}"
    )
    assert has_skipped(run(sleeper, "create=done", steps=steps), 2 * HOUR)


def test_a_child_that_is_not_go_holds_the_clock_back_while_it_lives(sleeper):
    result = run(sleeper, "run=sleep 0.3", "run=timeout 0.3 sleep 9; :", "sleep=10m", "create=done")
    assert result["seconds"] > 500 > result["wallSeconds"]


def test_a_subject_that_cannot_be_woken_is_not_left_asleep(sleeper):
    result = run(sleeper, "deaf", "sleep=3s", "create=done")
    assert "sleeper waits in a way" in reason_for_real_time(result)


@pytest.mark.parametrize("action", ["read=/dev/stdin", "read=fifo"])
def test_a_subject_that_reads_from_outside_is_not_rushed(sleeper, start, action):
    os.mkfifo("fifo")
    tape = make_tape(Path("t.tape"), [configmap("early")], (600, "ADDED", configmap("late")))
    command = ("replay", tape, "--clock", "skip", "--", sleeper, action)
    running = start(*command, stdin=subprocess.PIPE)
    with running.process.stdin if "stdin" in action else Path("fifo").open("wb"):
        running.says("serving")
        time.sleep(A_WHILE)
        assert "played" not in running.stderr
    running.says("played 1 event")
    running.ends()


def test_a_subject_is_not_rushed_while_its_database_thinks(sleeper, database):
    result = run(sleeper, f"ask={database}", "sleep=1500ms", "create=done")
    assert f"connects to port {database.split(':')[1]}, outside" in result["realTimeReason"]
    assert result["seconds"] - result["wallSeconds"] < 0.01


def test_nor_while_its_database_is_not_up_yet(sleeper):
    steps = "{expect: {configmap: done, never: 2s}}"
    result = run(sleeper, f"ask={free_address()}", steps=steps)
    assert "where nobody listens" in reason_for_real_time(result)


def test_a_run_whose_clock_is_ahead_when_it_meets_the_outside_starts_again(sleeper, database):
    subject = [sleeper, "create=early", "sleep=2s", f"ask={database}", "create=done"]
    steps = (
        "{expect: {configmap: done}},"
        "{expect: {request: verb=create, count: 3, since: start, never: 100ms}}"
    )
    assert "outside the run" in reason_for_real_time(run(*subject, steps=steps))


def test_however_briefly_it_meets_it(sleeper, database):
    result = run(sleeper, "sleep=2s", f"touch={database}", "create=done")
    assert "outside the run" in reason_for_real_time(result)


def test_so_does_a_replay_and_it_saves_only_the_second_run(sleeper, database):
    tape = make_tape(Path("t.tape"), [node("a")], (3, "ADDED", pod("p")))
    wrapper = script(
        Path("both.sh").absolute(),
        f"{sleeper} sleep=2s ask={database} &\nexec {real('1.34.3', 'kube-scheduler')} "
        "--kubeconfig=$KUBECONFIG --leader-elect=false --secure-port=0",
    )
    options = ("--as", "scheduler", "--save", "saved.tape", "--json")
    done = kubetape("replay", tape, *options, "--", wrapper)
    assert "starting again on real time, because sleeper connects to port" in done.stderr
    verdict = json.loads(done.stdout)
    assert verdict["seconds"] == verdict["wallSeconds"]
    assert kubetape("tape", "log", "saved.tape").stdout.count("ADDED     pods default/p") == 1


def test_a_datagram_s_answer_is_waited_for(sleeper):
    def answer():
        sender = server.recvfrom(1)[1]
        time.sleep(A_WHILE)
        server.sendto(b"!", sender)

    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        threading.Thread(target=answer, daemon=True).start()
        result = run(sleeper, f"query=127.0.0.1:{server.getsockname()[1]}", "create=done")
    assert result["seconds"] == result["wallSeconds"]


def test_what_only_looks_like_the_outside_holds_nothing_back(sleeper):
    address = free_address()
    late = ("--companion", f"{sleeper} compute serve={address}")
    actions = (f"probe={free_address()}", "misexec", f"ask={address}", "sleep=10m", "create=done")
    assert has_skipped(run(sleeper, *actions, options=late), 600)


def test_an_alarm_is_waited_for(sleeper):
    alarm = "perl -e '$SIG{ALRM} = sub { exit }; alarm 1; sleep'"
    assert run(sleeper, f"run={alarm}", "sleep=10m", "create=done")["seconds"] > 500


def test_a_script_whose_exec_has_failed_is_run_again_on_real_time(sleeper):
    body = f"grep -q 'Seccomp_filters:.{filters_now() + 1}' /proc/$$/status && exit 126"
    wrapper = script(Path("start").absolute(), f"{body}\nexec {sleeper} create=done")
    assert "could not start" in reason_for_real_time(run(wrapper))


def filters_now():
    return int(re.search(r"Seccomp_filters:.(.*)", Path("/proc/self/status").read_text())[1])


def test_a_set_user_id_program_keeps_its_privileges():
    if os.geteuid() != 0:
        pytest.skip("only root can make one")
    program = Path(shutil.copy("/usr/bin/id", "as-daemon")).absolute()
    shutil.chown(program, "daemon")
    program.chmod(0o4755)
    wanted = subprocess.check_output([program, "-un"], text=True)
    done = kubetape("replay", make_tape(Path("t.tape"), [node("a")]), "--", program, "-un")
    assert done.stdout == wanted
    assert "starting again on real time, because as-daemon needs more privileges" in done.stderr


def test_a_script_can_tidy_up_after_kubetape_is_killed(start):
    tape = make_tape(Path("t.tape"), [node("a")])
    body = "trap 'touch tidied; exit' TERM; touch started; sleep 100 & wait"
    running = start("replay", tape, "--clock", "skip", "--", "sh", "-c", body)
    wait_for("the script", Path("started").exists)
    running.stop(-signal.SIGKILL, signal.SIGKILL)
    wait_for("its trap", Path("tidied").exists)


def test_another_language_runs_on_real_time_and_one_line_says_so():
    done = kubetape("test", "scheduler/bind-refused", "--repeat", "3", "--", SCHEDULER)
    line = "kubetape: on real time, because reference-scheduler is not a Go program\n"
    assert done.stderr.count(line) == 1
    assert "s in " not in done.stdout


def forbid_seccomp():
    """As a sandbox may."""
    load_number, is_seccomp = (0x20, 0, 0, 0), (0x15, 0, 1, 317)
    refuse, allow = (0x06, 0, 0, 0x50001), (0x06, 0, 0, 0x7FFF0000)
    rules = b"".join(struct.pack("HBBI", *r) for r in (load_number, is_seccomp, refuse, allow))
    program = struct.pack("HP", 4, ctypes.cast(rules, ctypes.c_void_p).value)
    prctl = ctypes.CDLL(None).prctl
    assert prctl(38, 1, 0, 0, 0) == prctl(22, 2, program, 0, 0) == 0


def test_a_system_that_forbids_it_runs_on_real_time(sleeper):
    result = run(sleeper, "sleep=100ms", "create=done", preexec_fn=forbid_seccomp)
    assert "refuses a seccomp filter: Operation not permitted" in reason_for_real_time(result)


def test_a_subject_under_a_debugger_runs_on_real_time(sleeper):
    tracer = (
        "import ctypes, os, sys\n"
        "ptrace = ctypes.CDLL(None).ptrace\n"
        "if not (child := os.fork()):\n"
        "    ptrace(0, 0, 0, 0)\n"
        "    os.execv(sys.argv[1], sys.argv[1:])\n"
        "os.waitpid(child, 0)\n"
        "ptrace(17, child, 0, 0)\n"
        "os.waitpid(child, 0)\n"
    )
    result = run(sys.executable, "-c", tracer, sleeper, "sleep=100ms", "create=done")
    assert "sleeper cannot be traced" in reason_for_real_time(result)


@pytest.mark.parametrize("release", ["1.15.0", "1.34.3"])
def test_a_leader_keeps_its_lease_and_its_successor_waits_for_it(release):
    Path("lead.yaml").write_text(
        "role: scheduler\npoke: false\ngiven: [{node: {name: a, cpu: 2}}]\nsteps:\n"
        "- wait: 10m\n- create: {pod: {name: first}}\n- expect: {pod: first, bound: a}\n"
        "- fault: restart\n- wait: 1s\n- create: {pod: {name: second}}\n"
        "- expect: {pod: second, bound: true, never: 10s}\n"
        "- expect: {pod: second, bound: a, within: 2m}\n"
    )
    command = (real(release, "kube-scheduler"), "--leader-elect=true")
    [result] = json.loads(kubetape("test", "lead.yaml", "--json", "--", *command).stdout)["results"]
    assert has_skipped(result, 610)


def test_a_replay_keeps_the_tape_s_times_and_the_scheduler_s_own():
    """It tries a pod that fits nowhere again once that has waited for five minutes."""
    big, small = pod("big", cpu="2"), pod("small")
    tape = make_tape(Path("t.tape"), [node("a")], (1, "ADDED", big), (1300, "ADDED", small))
    command = (real("1.34.3", "kube-scheduler"), "-v=2")
    done = kubetape("replay", tape, "--as", "scheduler", "--log", "log", "--json", "--", *command)
    assert has_skipped(json.loads(done.stdout), 1300)
    lines = Path("log").read_text().splitlines()
    stamps = [line.split()[1] for line in lines if "Unable to schedule pod; no fit" in line]
    times = [datetime.strptime(f"{stamp}Z", "%H:%M:%S.%f%z") for stamp in stamps]
    gaps = [(b - a).seconds for a, b in pairwise(times)]
    assert len(gaps) >= 3
    assert min(gaps[:3]) >= 300


@pytest.mark.parametrize(
    ("options", "skips"),
    [
        ((), True),
        (("--speed", "1"), False),
        (("--kubeconfig-out", "k"), False),
        (("--speed", "2", "--clock", "skip"), True),
    ],
)
def test_a_replay_skips_unless_it_has_a_pace_or_an_onlooker(options, skips):
    tape = make_tape(Path("t.tape"), [node("a")], (1, "ADDED", pod("p")))
    command = real("1.34.3", "kube-scheduler")
    done = kubetape("replay", tape, "--as", "scheduler", "--json", *options, "--", command)
    verdict = json.loads(done.stdout)
    assert (verdict["wallSeconds"] < verdict["seconds"]) == skips


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("replay", "t.tape", "--clock", "skip"), "needs a COMMAND"),
        (("test", "gc", "--clock", "reel", "--", "true"), 'did you mean "real"'),
        (("serve", "--clock", "skip"), "--clock"),
    ],
)
def test_a_clock_that_cannot_be_is_refused(arguments, words):
    assert words in kubetape(*arguments, code=2).stderr


def with_webhook(client_config):
    hook = {
        "name": "m.example.com",
        "clientConfig": client_config,
        "rules": [rule("configmaps", "CREATE,UPDATE")],
    }
    hook |= {"sideEffects": "None", "admissionReviewVersions": ["v1"]}
    Path("hooks.json").write_text(json.dumps(configuration("Mutating", "c", hook)))
    return ["--load", "hooks.json"]


def admitted_by(sleeper, steps, code=0):
    options = with_webhook({"service": {"namespace": "shop", "name": "hooks"}})
    return run(
        sleeper, "admit={webhook-port},{webhook-certs}", steps=steps, options=options, code=code
    )


def test_a_scenario_s_writes_wait_for_the_subject_s_webhook_on_the_run_s_clock(sleeper):
    seen = "matches: {metadata: {labels: {seen: 'yes'}}}, within: 1ms"
    steps = [
        "{create: {configmap: {name: m, count: 40, annotations: {nap: 9s}}}}",
        f"{{expect: {{configmap: m-40, {seen}}}}}",
        "{expect: {request: 'webhook=m.example.com verb=create', exactly: 40}}",
        "{restart: subject}",
        "{patch: {configmap: m-1, labels: {seen: 'no'}}}",
        f"{{expect: {{configmap: m-1, {seen}}}}}",
    ]
    assert has_skipped(admitted_by(sleeper, ", ".join(steps)), 360)


@pytest.mark.parametrize(
    ("thing", "words"),
    [
        ("name: bad", "denied the request"),
        ("name: m, annotations: {nap: 11s}", "deadline exceeded"),
    ],
)
def test_a_step_that_a_webhook_stops_is_named(sleeper, thing, words):
    reason = admitted_by(sleeper, f"{{create: {{configmap: {{{thing}}}}}}}", code=3)["reason"]
    assert "wait.yaml:2" in reason
    assert words in reason


def test_a_webhook_outside_the_run_is_not_rushed(sleeper, tmp_path):
    with serving(*certify(tmp_path)) as hooks:
        options = with_webhook(hooks.add("m", lambda r: time.sleep(A_WHILE) or allow(r)))
        steps = "{create: {configmap: {name: m}}}, {expect: {configmap: m}}"
        result = run(sleeper, steps=steps, options=options)
    assert result["realTimeReason"] == f"a webhook at 127.0.0.1:{hooks.port} is outside the run"
