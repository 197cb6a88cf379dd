"""Drives headless Chromium through its DevTools protocol, over a pipe, with real key presses."""

import base64
import json
import os
import subprocess
import tempfile
from pathlib import Path

KEYS = {
    "Enter": (13, "\r"),
    "Escape": (27, ""),
    "Tab": (9, ""),
    "Home": (36, ""),
    "ArrowDown": (40, ""),
}


class Browser:
    """One tab. Leaving it asserts that no script failed and that only the page was loaded."""

    def __enter__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        options = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-component-update",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--remote-debugging-pipe",
            f"--user-data-dir={self.profile.name}",
        ]
        # Chromium reads descriptor 3 and writes 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.pending, self.count, self.events, self.session = b"", 0, [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1400)
        return self

    def __exit__(self, *failure):
        self.session = {}
        self.send("Browser.close")
        self.process.communicate()
        self.profile.cleanup()
        for event in self.events:
            assert event["method"] not in ("Runtime.exceptionThrown", "Log.entryAdded"), event
            if event["method"] == "Network.requestWillBeSent":
                url = event["params"]["request"]["url"]
                assert event["params"]["type"] == "Document" or url.startswith("data:"), url

    def send(self, method, **parameters):
        self.count += 1
        message = {"id": self.count, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()

    def receive(self):
        while b"\0" not in self.pending:
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.pending += more
        text, self.pending = self.pending.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
            assert message["method"] != "Page.javascriptDialogOpening", message
        return message

    def call(self, method, **parameters):
        self.send(method, **parameters)
        while (message := self.receive()).get("id") != self.count:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, path):
        self.call("Page.navigate", url=Path(path).absolute().as_uri())
        while self.value("location.protocol + document.readyState") != "file:complete":
            pass

    def reload(self):
        self.events = [each for each in self.events if each["method"] != "Page.loadEventFired"]
        self.call("Page.reload")
        while all(each["method"] != "Page.loadEventFired" for each in self.events):
            self.receive()

    def back(self):
        address = self.value("location.href")
        history = self.call("Page.getNavigationHistory")
        previous = history["entries"][history["currentIndex"] - 1]
        self.call("Page.navigateToHistoryEntry", entryId=previous["id"])
        while self.value("location.href") == address:
            pass

    def resize(self, width, scheme="light", height=900):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])

    def value(self, expression):
        """Waits for two frames first, in which the page handles what came before."""
        frames = "new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))"
        result = self.call(
            "Runtime.evaluate",
            expression=f"{frames}.then(() => {expression})",
            awaitPromise=True,
            returnByValue=True,
        )
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def texts(self, selector):
        """Of the visible elements."""
        return self.value(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            ".filter((each) => each.checkVisibility()).map((each) => each.textContent)"
        )

    def press(self, *keys):
        for key in keys:
            code, text = KEYS.get(key, (0, key))
            for kind in ("keyDown", "keyUp"):
                event = {"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text}
                self.call("Input.dispatchKeyEvent", **event)
            self.value("0")

    def tab_to(self, selector):
        for _ in range(300):
            self.press("Tab")
            if self.value(f"document.activeElement.matches({json.dumps(selector)})"):
                return
        raise AssertionError(f"the Tab key does not reach {selector}")

    def activate(self, selector):
        """Presses Enter on the first such element."""
        self.value(f"document.querySelector({json.dumps(selector)}).focus()")
        self.press("Enter")

    def choose(self, selector, value):
        """Goes through the options of a list with the arrow key, from the first."""
        element = f"document.querySelector({json.dumps(selector)})"
        self.value(f"{element}.focus()")
        self.press("Home")
        for _ in range(self.value(f"{element}.length")):
            if self.value(f"{element}.value") == value:
                return
            self.press("ArrowDown")
        raise AssertionError(f"{selector} has no option {value}")

    def clipboard(self):
        self.call("Browser.grantPermissions", permissions=["clipboardReadWrite"])
        return self.value("navigator.clipboard.readText()")

    def screenshot(self, path):
        self.value("0")
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
