"""1,000 results through a webhook that fails half its requests, while the runtime is killed again and again."""

import random
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from mur_sched.actions.owner import Owner
from mur_sched.store.home import Home
from tests.support.harness import Shell, wait_for
from tests.support.standins.channels import Endpoint, configure


def deliver_under_fire(shell, hook, results, kills):
    coin = random.Random(7)
    hook.interfere = lambda request: coin.random() < 0.5 and (500, "")
    shell("agent", "create", "mur")
    configure(shell.home, ops=hook)
    times = f"since: '2020-01-01T00:00:00Z', at: '{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}'"
    entries = "".join(f"  - {{{times}, message: result {number}}}\n" for number in range(results))
    (shell.home / "agents/mur/profile.yaml").write_text(f"lifecycle:\n  schedule:\n{entries}")
    owner, began = Owner(Home(shell.home), "mur"), time.monotonic()

    for kill in range(1, kills + 1):
        runtime = shell.spawn("run", stdout=subprocess.DEVNULL)
        kill_after(hook, runtime, kill * results // (kills + 1))
    shell.spawn("run", stdout=subprocess.DEVNULL)
    wait_for(lambda: len(set(hook.texts)) == results, timeout=600)
    took = time.monotonic() - began
    wait_for(lambda: all(each.state == "sent" for run in owner.runs() for each in run.deliveries), timeout=600)

    keys = defaultdict(set)
    for request in hook.requests:
        keys[request.body["text"]].add(request.headers["Idempotency-Key"])
    assert keys.keys() == {f"result {number}" for number in range(results)}
    assert all(len(each) == 1 for each in keys.values())
    assert len(set.union(*keys.values())) == len(owner.runs()) == results
    assert len(hook.taken) - results <= kills
    return took


def kill_after(hook, runtime, taken):
    """At the worst moment: the channel has the message, and the runtime has not heard so."""

    def answer(request):
        reply = Endpoint.answer(hook, request)
        if len(hook.taken) >= taken:
            runtime.kill()
        return reply

    hook.answer = answer
    runtime.wait(600)
    del hook.answer


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, closing(Endpoint()) as hook, closing(Shell(Path(folder))) as shell:
        took = deliver_under_fire(shell, hook, results=1000, kills=20)
    print(f"{len(set(hook.texts)):,} of 1,000 results arrived in {took:.0f} s, through 20 kills.")
    print(f"{len(hook.requests):,} requests, {len(hook.requests) - len(hook.taken):,} of them failed.")
    print(f"{len(hook.taken) - 1000} results arrived twice. Every repeat had the key of the first try.")
