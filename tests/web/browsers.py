"""Chromium and Firefox behind one small interface. Debian's Firefox is driven through Marionette."""

import json
import socket
import subprocess

from tests.support.harness import wait_for

ZONE = "Asia/Tokyo"  # the browsers'. The server's is UTC.
_FIREFOX_PREFERENCES = {
    "marionette.port": 0,
    "network.dns.forceResolve": "127.0.0.1",  # so that it calls on nobody
    "network.proxy.type": 0,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
_FIND = """([selector, text]) => [...document.querySelectorAll(selector)].find(
    (each) => each.checkVisibility({visibilityProperty: true}) && each.textContent.includes(text))"""


class PageGoneError(Exception):
    """A script was cut off, as happens while the next page loads."""


def mishaps_of(page, base):
    """A list that gains each dialog, script error and request to anywhere but `base`."""
    mishaps = []
    page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", mishaps.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and mishaps.append(line.text))
    page.on("request", lambda request: request.url.startswith(base) or mishaps.append(request.url))
    return mishaps


class Screen:
    """Each method waits for what it needs. A subclass gives `open`, `run`, `tap_at`, `resize` and `leave`."""

    def ask(self, selector, text, function):
        try:
            return self.run(
                f"(wanted) => {{ const it = ({_FIND})(wanted); return it && ({function})(it); }}", [selector, text]
            )
        except PageGoneError:
            return None

    def sees(self, selector, text=""):
        try:
            return wait_for(lambda: self.ask(selector, text, "(it) => it.innerText || true"))
        except AssertionError:
            shown = self.run("() => document.body.innerText")
            raise AssertionError(f"No {selector} with {text!r} in:\n{shown}") from None

    def texts(self, selector):
        return self.run("(all) => [...document.querySelectorAll(all)].map((it) => it.innerText.trim())", selector)

    def lacks(self, selector):
        wait_for(lambda: self.run("(all) => !document.querySelector(all)", selector))

    def places(self, selector):
        """Each one's box on the page, however far that is scrolled."""
        boxes = """(all) => [...document.querySelectorAll(all)].map((it) => it.getBoundingClientRect())
            .map((box) => [box.x + scrollX, box.y + scrollY, box.width, box.height].map(Math.round))"""
        return self.run(boxes, selector)

    def press(self, selector, text=""):
        """With a real tap or click, at its middle, which is returned."""
        point = self.aim_at(selector, text)
        self.tap_at(*point)
        return point

    def aim_at(self, selector, text=""):
        """Its middle, once it is in view and ready to be pressed."""
        self.sees(selector, text)
        middle = """(it) => {
            if (document.readyState !== "complete" || it.ariaDisabled) return null;
            if (document.querySelector("main[aria-busy], .preview[aria-busy]")) return null;
            it.scrollIntoView({block: "center"});
            const box = it.getBoundingClientRect();
            return [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)];
        }"""
        return wait_for(lambda: self.ask(selector, text, middle))

    def fill(self, selector, value):
        event = "new Event('input', {bubbles: true})"
        typing = f"(it) => {{ it.value = {json.dumps(value)}; return it.dispatchEvent({event}); }}"
        wait_for(lambda: self.ask(selector, "", typing))


class Chromium(Screen):
    def __init__(self, context, base):
        self.page = context.new_page()
        self._mishaps = mishaps_of(self.page, base)

    def leave(self):
        self.open("about:blank")
        mishaps, self._mishaps[:] = self._mishaps[:], []
        assert mishaps == []

    def resize(self, width):
        self.page.set_viewport_size({"width": width, "height": 844})
        self.tap_at = self.page.touchscreen.tap if width < 500 else self.page.mouse.click

    def open(self, url):
        self.page.goto(url)

    def run(self, function, argument=None):
        from playwright.sync_api import Error

        try:
            return self.page.evaluate(function, argument)
        except Error as error:
            raise PageGoneError(error.message) from None


class Firefox(Screen):
    def __init__(self, program, profile):
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in _FIREFOX_PREFERENCES.items())
        (profile / "user.js").write_text("\n".join(lines))
        self._process = subprocess.Popen(
            [
                program,
                "--headless",
                "--marionette",
                "--remote-allow-system-access",
                "--no-remote",
                "--profile",
                profile,
            ],
            env={"HOME": str(profile), "TZ": ZONE, "PATH": "/usr/bin:/bin"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        port_file = profile / "MarionetteActivePort"
        port = wait_for(lambda: port_file.exists() and port_file.read_text().strip(), timeout=120)
        self._stream = socket.create_connection(("127.0.0.1", int(port)), timeout=120).makefile("rwb")
        self._receive()
        self._call("WebDriver:NewSession")
        self._call("WebDriver:SetWindowRect", width=1300, height=900)

    def leave(self):
        self.open("about:blank")

    def close(self):
        self._stream.close()
        self._process.terminate()
        self._process.wait()

    def resize(self, width):
        """The window has a least width, so this sizes the page inside it."""
        self._pointer = "touch" if width < 500 else "mouse"
        self._call("Marionette:SetContext", value="chrome")
        self.run("(width) => { gBrowser.selectedBrowser.style.maxWidth = width; }", f"{width}px")
        self._call("Marionette:SetContext", value="content")
        wait_for(lambda: self.run("() => innerWidth") == width)

    def open(self, url):
        self._call("WebDriver:Navigate", url=url)

    def run(self, function, argument=None):
        return self._call("WebDriver:ExecuteScript", script=f"return ({function})(arguments[0])", args=[argument])[
            "value"
        ]

    def tap_at(self, x, y):
        steps = [
            {"type": "pointerMove", "x": x, "y": y},
            *({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")),
        ]
        source = {
            "type": "pointer",
            "id": self._pointer,
            "parameters": {"pointerType": self._pointer},
            "actions": steps,
        }
        self._call("WebDriver:PerformActions", actions=[source])

    def _call(self, command, **parameters):
        message = json.dumps([0, 1, command, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        if error:
            raise PageGoneError(error["message"])
        return result

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))
