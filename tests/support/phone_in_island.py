"""Run inside an Island: `python -m tests.support.phone_in_island HOME SECONDS LABEL...` fires the agent's first entry.

Each request for permission is left waiting that long, and then answered through the Telegram stand-in with the next
label. It prints the run and the cards as JSON.
"""

import json
import sys
import time
from contextlib import closing
from pathlib import Path

from tests.support.harness import Shell, wait_for
from tests.support.standins.channels import configure
from tests.support.standins.telegram import Telegram

if __name__ == "__main__":
    home, seconds, *labels = sys.argv[1:]
    with closing(Telegram()) as telegram, closing(Shell(Path(home))) as shell:
        configure(shell.home, phone=telegram.channel(more="buttons: true"))
        firing = shell.spawn("schedule", "fire", "mur", "0", "--json")
        for label in labels:
            (card,) = wait_for(lambda: [each for each in telegram.with_buttons if "asks to use" in each["text"]], 60)
            time.sleep(float(seconds))
            telegram.tap(card, label)
            wait_for(lambda: card not in telegram.with_buttons)  # noqa: B023
        print(json.dumps({"run": json.loads(firing.communicate(timeout=60)[0]), "cards": telegram.texts}))
