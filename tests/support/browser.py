"""A page in headless Chromium, driven by the DevTools protocol over a pair of pipes."""

import json
import os
import select
import subprocess
from pathlib import Path

PATIENCE_S = 60
FLAGS = (
    "--no-sandbox",  # it does not start as root, or in a container, otherwise
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
)


class Browser:
    """`complaints` gathers console messages, exceptions, dialogs, and requests for anything but the page."""

    def __init__(self, profile):
        # Chromium reads commands from descriptor 3 and answers on 4.
        command = 'exec chromium-headless-shell "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        arguments = ["sh", "-c", command, "sh", *FLAGS, f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.calls, self.session, self.url = b"", 0, {}, None
        self.complaints, self.loaded = [], False
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        """It quits when its commands end."""
        self.process.communicate(timeout=PATIENCE_S)

    def _receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE_S)[0], "Chromium does not answer"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has quit, or is missing: run scripts/setup test"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        self.loaded |= method == "Page.loadEventFired"
        is_request = method == "Network.requestWillBeSent" and details["request"]["url"] not in (self.url, "data:,")
        if is_request or method in ("Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded"):
            self.complaints.append(details)
        assert method != "Page.javascriptDialogOpening"
        return message

    def call(self, method, **parameters):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self._receive()).get("id") != self.calls:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, path, width=1280, height=1600, scheme="light", density=1):
        size = {"width": width, "height": height, "deviceScaleFactor": density, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.url, self.loaded = Path(path).resolve().as_uri(), False
        self.call("Page.navigate", url=self.url)
        while not self.loaded:
            self._receive()
        self.settle()

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def settle(self):
        self.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def texts(self, selector):
        """Of the visible elements that match."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.filter((each) => each.checkVisibility()).map((each) => each.textContent)")

    def text(self, selector):
        return "".join(self.texts(selector))

    def box(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")

    def mouse(self, kind, x, y, **details):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **details)
        self.settle()

    def drag(self, start, end, **details):
        for kind, place in (("Pressed", start), ("Moved", end), ("Released", end)):
            self.mouse(kind, *place, button="left", clickCount=1, **details)

    def click(self, selector):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).scrollIntoView({{block: 'nearest'}})")
        box = self.box(selector)
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.drag(middle, middle)

    def press(self, *keys):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key if len(key) == 1 else "")
        self.settle()
