"""An agent whose runner is the scripted ACP agent."""

import json
import shlex
import sys
from pathlib import Path

from tests.support.harness import Handle
from tests.support.phones import until

PROGRAM = Path(__file__).parent / "standins" / "acp_agent.py"


class AcpAgent(Handle):
    def __init__(self, world, *settings):
        self.state = world.path.parent / "acp"
        self.state.mkdir(exist_ok=True)
        world.create("mur", acp=shlex.join([sys.executable, str(PROGRAM), str(self.state)]))
        super().__init__(world, "mur")
        self.set(f"writable: [{self.state}]", *settings)

    def heard(self):
        log = self.state / "log.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def turn(self, script, **fields):
        """Fire a new entry, and let it go as far as it can."""
        return self.fire(self.add(every="1h", message=script, **fields).id)

    def finish(self):
        """After an answer: the newest run, once it has ended or asks again."""
        answered = {each.id for each in self.inbox() if each.outcome}
        until(self.world, lambda: self.runs()[0].outcome or any(each.id not in answered for each in self.permissions()))
        self.world.tick()
        return self.runs()[0]
