# SPDX-License-Identifier: GPL-2.0-or-later
"""Drives headless Chromium over its debugging pipe, with real keys, clicks and window sizes."""
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

CHROMIUM = shutil.which("chromium")
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--remote-debugging-pipe", *["--no-sandbox"] * (os.geteuid() == 0)]
TIMEOUT = 120
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39,
             "ArrowDown": 40}
COMPLAINTS = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded",
              "Page.javascriptDialogOpening")
# The page draws in answer to resizes and scrolls, which come with the next frames.
QUESTION = """(async () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const texts = selector => all(selector).map(element => element.textContent);
  await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
  %s
})()"""


class Browser:
    """One tab. Any error of the page, and any dialog, raises AssertionError."""

    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", str(CHROMIUM),
             *FLAGS, f"--user-data-dir={self.profile.name}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread = b""
        self.serial = 0
        self.session: dict[str, str] = {}
        self.events: list[str] = []
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self) -> None:
        """Chromium ends with its pipe."""
        self.process.communicate(timeout=TIMEOUT)
        self.profile.cleanup()

    def _receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], TIMEOUT)[0], "Chromium hangs"
            data = self.process.stdout.read(1 << 16)
            assert data, "Chromium has ended"
            self.unread += data
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        assert "error" not in message and message.get("method") not in COMPLAINTS, message
        self.events.append(message.get("method"))
        return message

    def call(self, method: str, **params: Any) -> Any:
        assert self.process.stdin
        self.serial += 1
        request = {"id": self.serial, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != self.serial:
            pass
        return message["result"]

    def open(self, path: Path) -> None:
        self.resize(1200)
        self.set_scheme("light")
        self.ask("")
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while "Page.loadEventFired" not in self.events:
            self._receive()

    def resize(self, width: int, height: int = 900) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def set_scheme(self, scheme: str) -> None:
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def ask(self, statements: str) -> Any:
        """What they return. They can use all(selector) and texts(selector)."""
        answer = self.call("Runtime.evaluate", expression=QUESTION % statements, awaitPromise=True,
                           returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector: str) -> Any:
        return self.ask(f"return texts({json.dumps(selector)});")

    def press(self, *keys: str) -> None:
        """Each is a character or one of KEY_CODES."""
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def click(self, selector: str) -> None:
        """On the middle of the first such element."""
        self.ask(f"all({json.dumps(selector)})[0].scrollIntoView({{ block: 'center' }});")
        x, y = self.ask(f"""const box = all({json.dumps(selector)})[0].getBoundingClientRect();
                            return [box.x + box.width / 2, box.y + box.height / 2];""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
