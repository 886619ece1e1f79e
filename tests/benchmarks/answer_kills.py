"""200 answers over Telegram's stand-in and a real ntfy server, while the runtime is killed at random."""

import random
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path

import httpx

from mur_sched.actions.owner import Owner
from mur_sched.channels.ntfy_topics import random_topic
from mur_sched.store.home import Home
from tests.support import ntfy_server
from tests.support.harness import Shell, wait_for
from tests.support.standins.channels import configure
from tests.support.standins.telegram import Telegram

ANSWERS = {"Done": "done", "Snooze 1 hour": "snoozed"}
STRANGER = 666


class Phones:
    """A home whose reminders have been delivered, every other one to each service. Its runtime is running."""

    def __init__(self, shell, telegram, ntfy, count):
        self._telegram, self._ntfy, topic = telegram, ntfy, random_topic()
        shell("agent", "create", "mur")
        ntfy_channel = f'{{url: "ntfy://{ntfy.host}/{topic}", buttons: true}}'
        configure(shell.home, telegram=telegram.channel(more="buttons: true"), ntfy=ntfy_channel)
        times = f"since: '2020-01-01T00:00:00Z', at: '{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}'"
        self.services = {f"reminder {number}": ("telegram", "ntfy")[number % 2] for number in range(count)}
        entries = "".join(f"  - {{{times}, message: {text}, deliver: [{to}]}}\n" for text, to in self.services.items())
        (shell.home / "agents/mur/profile.yaml").write_text(f"lifecycle:\n  schedule:\n{entries}")
        self.owner = Owner(Home(shell.home), "mur")

        self.runtime = shell.spawn("run", stdout=subprocess.DEVNULL)
        wait_for(lambda: len(telegram.taken) + len(ntfy.messages(topic)) == count, timeout=120)
        wait_for(lambda: all(item.read for item in self.owner.inbox()))
        self._cards = {card["text"].split("\n")[0]: deepcopy(card) for card in telegram.taken}
        self._cards |= {card["message"]: card for card in ntfy.messages(topic)}

    def tap(self, text, label):
        (self._telegram if self.services[text] == "telegram" else self._ntfy).tap(self._cards[text], label)

    def tap_without_the_right(self, text):
        card = self._cards[text]
        if self.services[text] == "telegram":
            self._telegram.tap(card, "Snooze 10 min", STRANGER)
        else:
            button = card["actions"][1]
            httpx.post(button["url"], content=button["body"][:-20] + "0" * 20, trust_env=False)


def answer_under_fire(shell, telegram, ntfy, count, kills):
    """Each answer comes after one that must not count, and before another."""
    dice = random.Random(7)
    phones = Phones(shell, telegram, ntfy, count)
    given = {text: dice.choice(list(ANSWERS)) for text in phones.services}
    kill_after = dice.sample(list(given), kills)
    for text, label in given.items():
        phones.tap_without_the_right(text)
        phones.tap(text, label)
        phones.tap(text, "Snooze 10 min")
        if text in kill_after:
            time.sleep(dice.uniform(0, 1.5))  # from its start to well after it has begun to take answers
            phones.runtime.kill()
            phones.runtime.wait()
            phones.runtime = shell.spawn("run", stdout=subprocess.DEVNULL)

    owner = phones.owner
    wait_for(lambda: all(item.answer for item in owner.inbox()), timeout=120)
    phones.runtime.terminate()
    phones.runtime.wait()
    shell("run", "--drain")  # ntfy hands every tap over once more

    logged = [(each.summary, each.decision) for each in owner.decisions() if each.decision in ANSWERS.values()]
    assert sorted(logged) == sorted((text, ANSWERS[label]) for text, label in given.items())
    snoozes = [entry for entry in owner.entries() if entry.id.startswith("snooze")]
    assert sorted(entry.message for entry in snoozes) == sorted(text for text in given if given[text] != "Done")
    assert all(entry.next.timestamp() > time.time() + 40 * 60 for entry in snoozes)


def tap_delays(scratch):
    """From just before a tap reaches the server until another process can read the answer."""
    if ntfy_server.PROGRAM is None:
        print("Skipped: there is no `ntfy` on PATH.")
        return
    with closing(Telegram()) as telegram, closing(ntfy_server.NtfyServer()) as ntfy, closing(Shell(scratch)) as shell:
        phones = Phones(shell, telegram, ntfy, 80)
        items = {item.text: item.id for item in phones.owner.inbox()}
        delays = {}
        for number, (text, service) in enumerate(phones.services.items()):
            label = list(ANSWERS)[number // 2 % 2]
            time.sleep(0.2)
            began = time.perf_counter()
            phones.tap(text, label)
            while not _has_answer(phones.owner, items[text]):
                time.sleep(0.002)
            delays.setdefault((service, label), []).append(time.perf_counter() - began)
    for (service, label), each in delays.items():
        median, slowest = sorted(each)[len(each) // 2], max(each)
        print(f"{label} on {service}: median {median * 1000:.0f} ms, slowest {slowest * 1000:.0f} ms (target 300)")


def _has_answer(owner, item):
    with owner.folder.database.read() as queries:
        return queries.question(item) is not None


if __name__ == "__main__":
    if ntfy_server.PROGRAM is None:
        sys.exit("There is no `ntfy` on PATH.")
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Telegram()) as telegram,
        closing(ntfy_server.NtfyServer()) as ntfy,
        closing(Shell(Path(folder))) as shell,
    ):
        answer_under_fire(shell, telegram, ntfy, count=200, kills=40)
    print("Each of 200 answers took effect once, through 40 kills. None of 400 other taps did.")
