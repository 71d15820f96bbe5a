import contextlib
import itertools
import os
import signal

import pytest

from browser import Chromium, Firefox
from harness import SANITIZER_FAILED, Running, real
from lib.cluster import real_cluster
from lib.releases import NEWEST
from trial import Trial


def pytest_configure():
    """nohup and a script's & ignore signals that tests send. No child inherits a handler."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure under CI=true: {report.longrepr[2]}"


def pytest_terminal_summary(terminalreporter):
    if skipped := terminalreporter.stats.get("skipped"):
        words = f"{len(skipped)} TESTS DID NOT RUN: install micromamba for real Kubernetes"
        terminalreporter.write_sep("!", words, red=True, bold=True)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Whatever a test leaves behind lands in its own folder, and it finds nobody's cluster."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))
    for name in ("KUBERNETES_SERVICE_HOST", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def start(tmp_path):
    """Starts kubetape in the background. At the end it must stop without a sanitizer's finding."""
    started = []
    numbers = itertools.count()

    def start(command, *arguments, **options):
        folder = tmp_path / f"run-{next(numbers)}"
        extra = (
            ["--kubeconfig-out", folder / "kubeconfig"]
            if command in ("serve", "replay", "proxy")
            else []
        )
        started.append(Running(folder, command, *extra, *arguments, **options))
        return started[-1]

    yield start
    for running in started:
        running.process.terminate()
    for running in reversed(started):
        code = running.process.wait(60)
        assert code != SANITIZER_FAILED, running.stderr
        assert code >= 0 or -code in (signal.SIGKILL, signal.SIGTERM), running.stderr


@pytest.fixture
def serve(start):
    return lambda *arguments: start("serve", *arguments).client()


@pytest.fixture
def trial(start, tmp_path):
    return lambda *arguments, **options: Trial(start, tmp_path, *arguments, **options)


@pytest.fixture
def fake(serve):
    return serve()


@pytest.fixture(scope="session")
def oracle(tmp_path_factory):
    """A real apiserver. Tests share it, so each works under names of its own."""
    real(NEWEST, "kube-apiserver")
    with real_cluster(NEWEST, tmp_path_factory.mktemp("oracle"), "--watch-cache=false") as client:
        yield client


@pytest.fixture(scope="module")
def shared_fake(tmp_path_factory):
    """As `oracle`, for one file of tests."""
    folder = tmp_path_factory.mktemp("fake") / "run"
    running = Running(folder, "serve", "--kubeconfig-out", folder / "kubeconfig")
    yield running.client()
    running.stop()


@pytest.fixture
def cluster(tmp_path):
    """A real apiserver for one test."""
    real(NEWEST, "kube-apiserver")
    (tmp_path / "cluster").mkdir()
    with real_cluster(NEWEST, tmp_path / "cluster") as client:
        yield client


@pytest.fixture(scope="module")
def shared_browser(tmp_path_factory):
    kind = Firefox if os.environ.get("KUBETAPE_BROWSER") == "firefox" else Chromium
    with contextlib.closing(kind(tmp_path_factory.mktemp("browser"))) as browser:
        yield browser


@pytest.fixture
def browser(shared_browser):
    """Its last page must have had no error, and have asked for nothing from the network."""
    yield shared_browser
    assert shared_browser.problems() == []
    assert [
        url for url in shared_browser.requested() if not url.startswith(("file:", "data:"))
    ] == []
