"""Drives a headless browser as a person would: Chromium over its debugging pipe, and Firefox over
Marionette, on loopback. Neither can look up a name."""

import base64
import fcntl
import itertools
import json
import os
import select
import shutil
import socket
import subprocess

import pytest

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

PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
# Each key's code in Windows, which Chromium wants, and in WebDriver.
KEYS = {
    "Enter": (13, "\ue007"),
    "End": (35, "\ue010"),
    "Home": (36, "\ue011"),
    "ArrowUp": (38, "\ue013"),
    "ArrowDown": (40, "\ue015"),
}
IS_LOADED = 'location.protocol === "file:" && document.readyState === "complete"'
IS_BUSY = """!!document.querySelector('[aria-busy="true"]')"""
TWO_FRAMES = "new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))"


def program(name):
    return shutil.which(name) or pytest.skip(f"NO {name.upper()}: run tools/setup --tests")


def nodes(selector):
    return f"[...document.querySelectorAll({json.dumps(selector)})]"


class Browser:
    """What both have in common. `evaluate` takes an expression."""

    def open(self, path, fragment=""):
        self.visit(path.resolve().as_uri() + fragment)

    def visit(self, url):
        self.navigate("about:blank")
        self.navigate(url)
        wait_for("the page", lambda: self.evaluate(IS_LOADED))
        self.settle()
        assert self.problems() == []

    def settle(self):
        wait_for(
            "the page to be drawn",
            lambda: not self.evaluate(f"{TWO_FRAMES}.then(() => {IS_BUSY})") or self.problems(),
        )

    def texts(self, selector):
        return self.evaluate(f"{nodes(selector)}.map((node) => node.textContent)")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def shows(self, selector, words):
        wait_for(f"{selector} to show {words!r}", lambda: words in self.text(selector))

    def click(self, selector, words="", number=0):
        """On the first line of that one of the elements which have the words."""
        found = (
            f"{nodes(selector)}.filter((node) => node.textContent.includes({json.dumps(words)}))"
        )
        box = self.evaluate(f"""((node) => {{
            node.scrollIntoView({{block: "nearest"}});
            return node.getClientRects()[0].toJSON();
        }})({found}[{number}])""")
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def follow(self, selector, words):
        """Goes where a link to another page leads."""
        link = f"{nodes(selector)}.find((link) => link.textContent === {json.dumps(words)})"
        self.visit(self.evaluate(f"{link}.href"))

    def type(self, selector, text, *keys):
        """In place of what the box holds."""
        self.set(selector, "")
        self.click(selector)
        self.press(*text, *keys)

    def set(self, selector, value):
        self.evaluate(f"""((node) => {{
            node.value = {json.dumps(value)};
            for (const name of ["input", "change"]) node.dispatchEvent(new Event(name));
        }})({nodes(selector)}[0])""")
        self.settle()


class Chromium(Browser):
    def __init__(self, folder):
        commands, self.commands = os.pipe()
        self.answers, answers = os.pipe()
        theirs = [fcntl.fcntl(end, fcntl.F_DUPFD, 5) for end in (commands, answers)]
        redirect = f'exec "$@" 3<&{theirs[0]} 4>&{theirs[1]}'
        command = [program("chromium"), *FLAGS, f"--user-data-dir={folder}"]
        self.process = subprocess.Popen(
            ["bash", "-c", redirect, "bash", *command],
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

    def navigate(self, url):
        self.events.clear()
        self.call("Page.navigate", url=url)

    def told(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def problems(self):
        return self.told("Runtime.exceptionThrown") + self.told("Log.entryAdded")

    def requested(self):
        return [each["request"]["url"] for each in self.told("Network.requestWillBeSent")]

    def click_at(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.settle()

    def press(self, *keys):
        for key in keys:
            more = {"windowsVirtualKeyCode": KEYS[key][0]} if key in KEYS else {"text": key}
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **more)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)
        self.settle()

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


class Firefox(Browser):
    def __init__(self, folder):
        lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items()]
        (folder / "user.js").write_text("".join(lines))
        self.process = subprocess.Popen(
            [
                program("firefox-esr"),
                "--headless",
                "--marionette",
                "--no-remote",
                "--profile",
                folder,
            ],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "HOME": str(folder), "TMPDIR": "/tmp"},
        )
        port = folder / "MarionetteActivePort"
        wait_for("Firefox to listen", lambda: port.exists() and port.read_text())
        self.socket = socket.create_connection(("127.0.0.1", int(port.read_text())), 120)
        self.reader = self.socket.makefile("rb")
        self.numbers = itertools.count(1)
        self.receive()
        self.call("WebDriver:NewSession", timeouts={"script": 120_000})
        self.call("WebDriver:SetWindowRect", width=1400, height=985)

    def close(self):
        self.call("Marionette:Quit", flags=["eForceQuit"])
        self.reader.close()
        self.socket.close()
        self.process.wait(60)

    def receive(self):
        size = b""
        while not size.endswith(b":"):
            size += self.reader.read(1) or pytest.fail("Firefox has exited")
        return json.loads(self.reader.read(int(size[:-1])))

    def call(self, command, **parameters):
        message = json.dumps([0, next(self.numbers), command, parameters]).encode()
        self.socket.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def evaluate(self, code):
        return self.call("WebDriver:ExecuteScript", script=f"return ({code});", args=[])["value"]

    def navigate(self, url):
        self.call("WebDriver:Navigate", url=url)
        self.evaluate("""["error", "unhandledrejection"].forEach((kind) => addEventListener(kind,
            (event) => (window.problems ??= []).push(String(event.error ?? event.reason))))""")

    def problems(self):
        return self.evaluate("window.problems ?? []")

    def requested(self):
        return self.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")

    def perform(self, kind, actions):
        self.call(
            "WebDriver:PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}]
        )
        self.settle()

    def click_at(self, x, y):
        move = {"type": "pointerMove", "x": round(x), "y": round(y)}
        self.perform(
            "pointer",
            [move, *({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))],
        )

    def press(self, *keys):
        values = [KEYS[key][1] if key in KEYS else key for key in keys]
        self.perform(
            "key", [{"type": kind, "value": v} for v in values for kind in ("keyDown", "keyUp")]
        )

    def screenshot(self):
        return base64.b64decode(self.call("WebDriver:TakeScreenshot", full=False)["value"])
