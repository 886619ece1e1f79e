"""The manual's pages as data, and a reader who types what they say."""

import re
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tests.support.harness import COMMAND, Clock, World
from tests.support.terminal import Account, on_terminal, rest_of

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)

_ID = r"\b[0-9a-f]{12}\b"
# What differs from one day or home to the next: on the page, and in print.
_VARYING = {
    r"\s*…\s*": ".*?",
    _ID: "([0-9a-f]{12})",
    r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b": r"\w{3}",
    r"\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?": r"[\d-]{10} [\d:]{5,8}",
    r"\d{4}-\d\d-\d\d": r"[\d-]{10}",
    r"\(in [^)]+\)": r"\(in [^)]+\)",
    r"process \d+": r"process \d+",
    r"\s+": r"\s+",
}


class Step(NamedTuple):
    command: str
    printed: str


def steps_in(text):
    typed = "".join(body for language, body in FENCE.findall(text) if language == "console")
    return [Step(*found) for found in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", typed, re.MULTILINE)]


def section(page, heading):
    return (ROOT / page).read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]


def pattern_of(printed):
    parts = re.split(f"({'|'.join(_VARYING)})", printed.strip())
    return "".join(
        next(loose for exact, loose in _VARYING.items() if re.fullmatch(exact, part)) if odd % 2 else re.escape(part)
        for odd, part in enumerate(parts)
    )


class Newcomer(Account):
    """Follows one passage in an empty account. `ahead` sets the clock of each later command, in seconds."""

    def __init__(self, folder):
        super().__init__(folder)
        self.steps, self.ids, self.ahead = [], {}, 0
        self.program("mur-sched", f'exec "{COMMAND}" "$@"')
        self.program("python", f'exec "{sys.executable}" "$@"')
        (self.bin / "sitecustomize.py").write_text(
            "import os, time\nreal, ahead = time.time, float(os.environ['AHEAD'])\ntime.time = lambda: real() + ahead\n"
        )

    def env(self, extra=None):
        clock = {"PYTHONPATH": str(self.bin), "AHEAD": str(self.ahead)} if self.ahead else {}
        return super().env({"LANG": "C.UTF-8", "NO_COLOR": "1", **clock, **(extra or {})})

    def read(self, passage):
        """Take its commands, and save each file that it names in a first line of comment."""
        self.steps = steps_in(passage)
        for _, body in FENCE.findall(passage):
            if named := re.match(r"# (\S+\.\w+)\n", body):
                (self.user / named[1]).write_text(body, encoding="utf-8")

    def type(self, until=None):
        """Type the commands that come before the one with these words, and compare what each prints with the page."""
        while self.steps and not (until and until in self.steps[0].command):
            step = self.steps.pop(0)
            done = subprocess.run(
                ["/bin/sh", "-c", re.sub(_ID, lambda found: self.ids[found[0]], step.command)],
                env=self.env(),
                cwd=self.user,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                timeout=90,
            )
            assert done.returncode == 0, f"{step.command}\n{done.stdout}"
            if step.printed:
                self.compare(step.printed, done.stdout)
        assert self.steps or not until, f"No command has `{until}`."

    def compare(self, shown, printed):
        # A busy machine can start a runtime after a slot is due.
        printed = re.sub(r" \(late\)|(?<=  )late(?=  )", lambda found: "-" * (found[0] == "late"), printed)
        found = re.fullmatch(pattern_of(shown), printed.strip(), re.DOTALL)
        assert found, f"The page shows:\n{shown}\nThe command printed:\n{printed}"
        self.ids |= zip(re.findall(_ID, shown), found.groups(), strict=True)

    def start(self, step, *more):
        """One command on a terminal, for the test to answer."""
        command = " ".join([step.command.partition(" # ")[0], *more])
        return on_terminal(self.env(), "-c", f"cd && exec {command}", command="/bin/sh", columns=200)

    def review(self, keys):
        """Type the next command, which is `review`, and press one key at each of its questions."""
        step = self.steps.pop(0)
        terminal, printed = self.start(step), ""
        for key in keys:
            terminal.expect("quit > ")
            printed += terminal.before + terminal.after
            terminal.send(key)
        self.compare(step.printed, printed + rest_of(terminal))

    def set_clock(self, moment):
        self.ahead = moment.timestamp() - time.time()

    def wait_until(self, *moments):
        """Let a runtime in this process do what is due at each of those times."""
        with closing(World(self.home, Clock(moments[0].isoformat()))) as world:
            for moment in moments:
                world.tick(moment.isoformat())
        self.set_clock(moments[-1])

    def close(self):
        self.ahead = 0
        super().close()
