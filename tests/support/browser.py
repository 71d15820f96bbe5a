"""Drives a headless Chromium over its debugging pipe, so no port is opened."""

import base64
import fcntl
import itertools
import json
import os
import select
import shutil
import subprocess

from lib.client import wait_for

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    # Tests often run as root, in a container whose /dev/shm is small.
    "--no-sandbox",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


# A page with a script is drawn by that.
IS_DRAWN = """location.protocol === "file:" && document.readyState === "complete"
    && (!document.scripts.length || !!window.view?.hasDrawn)"""


class Browser:
    def __init__(self, folder):
        commands, self.commands = os.pipe()
        self.answers, answers = os.pipe()
        theirs = [fcntl.fcntl(end, fcntl.F_DUPFD, 5) for end in (commands, answers)]
        redirect = f'exec "$@" 3<&{theirs[0]} 4>&{theirs[1]}'
        program = [shutil.which("chromium"), *FLAGS, f"--user-data-dir={folder}"]
        self.process = subprocess.Popen(
            ["bash", "-c", redirect, "bash", *program],
            pass_fds=theirs,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "TMPDIR": "/tmp"},  # a socket's path must be short
        )
        for end in (commands, answers, *theirs):
            os.close(end)
        self.numbers = itertools.count(1)
        self.unread = b""
        self.events = []
        self.session = None
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)[
            "sessionId"
        ]
        for domain in ("Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.resize(1400, 900)

    def close(self):
        os.close(self.commands)
        self.process.wait(60)
        os.close(self.answers)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], 120)[0], "Chromium does not answer"
            more = os.read(self.answers, 1 << 20)
            assert more, "Chromium has exited"
            self.unread += more
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, **parameters):
        request = {"id": next(self.numbers), "method": method, "params": parameters}
        if self.session:
            request["sessionId"] = self.session
        os.write(self.commands, json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != request["id"]:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, code):
        answer = self.call(
            "Runtime.evaluate", expression=code, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)

    def open(self, path, fragment=""):
        self.call("Page.navigate", url="about:blank")
        self.events.clear()
        self.call("Page.navigate", url=path.resolve().as_uri() + fragment)
        wait_for("the page", lambda: self.evaluate(IS_DRAWN) or self.problems())
        assert not self.problems()
        self.settle()

    def settle(self):
        self.evaluate("new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))")

    def told(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def problems(self):
        return self.told("Runtime.exceptionThrown") + self.told("Log.entryAdded")

    def requested(self):
        return [each["request"]["url"] for each in self.told("Network.requestWillBeSent")]

    def texts(self, selector):
        every = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{every}.map((node) => node.textContent)")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def shows(self, selector, words):
        wait_for(f"{selector} to show {words!r}", lambda: words in self.text(selector))

    def click_at(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.settle()

    def click(self, selector, words=""):
        every = f"[...document.querySelectorAll({json.dumps(selector)})]"
        node = f"{every}.find((node) => node.textContent.includes({json.dumps(words)}))"
        box = self.evaluate(f"{node}.getBoundingClientRect().toJSON()")
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def press(self, key):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key)
        self.settle()

    def set(self, selector, value):
        self.evaluate(
            f"{{ const node = document.querySelector({json.dumps(selector)});"
            f"node.value = {json.dumps(value)};"
            "for (const name of ['input', 'change']) node.dispatchEvent(new Event(name)); }"
        )
        self.settle()

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
