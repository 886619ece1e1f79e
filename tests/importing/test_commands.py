"""`import` as a person types it, and the offer that `setup` makes."""

import json
import subprocess
import sys

from tests.support.harness import COMMAND, put
from tests.support.terminal import on_terminal, rest_of

OFFER = "from mur_sched.cli.commands.import_offer import *; print(offer_import(Home(), 'mur', asks=True))"


def test_crontab_on_standard_input(world, agent, shell):
    crontab = "0 9 * * * echo \x1b[2Jhello\n@reboot start\n"

    done = subprocess.run(
        [COMMAND, "import", "mur", "-"], input=crontab, env=shell.env(), capture_output=True, text=True, check=True
    )

    assert "every day at 09:00  →  echo <U+001B>[2Jhello" in done.stdout
    assert "line 2  start\n      `@reboot` has no equivalent" in done.stdout
    assert "crontab -e" in done.stdout
    assert len(agent.proposals()) == 1


def test_file_with_no_usable_job_fails_and_still_gives_its_report(world, agent, shell, tmp_path):
    done = shell("import", "mur", put(tmp_path / "crontab", "@reboot start"), "--json", status=1)

    assert [(job["where"], job["state"]) for job in json.loads(done.stdout)["jobs"]] == [("line 1", "refused")]


def test_reason_that_many_jobs_share_is_given_once(agent, shell, tmp_path):
    lines = [*(f"@reboot start {number}" for number in range(30)), "61 * * * * odd", "@daily fine"]

    printed = shell("import", "mur", put(tmp_path / "crontab", "\n".join(lines))).stdout

    assert "30 jobs (`--json` lists them)\n      `@reboot` has no equivalent" in printed
    assert printed.count("@reboot") == 1
    assert "line 31  odd" in printed


def test_setup_offers_each_store_and_imports_only_those_agreed_to(account):
    account("agent", "create", "mur")
    account.program("crontab", "echo '0 9 * * * echo hello'")
    put(account.user / ".hermes/cron/jobs.json", {"jobs": [{"id": "a", "prompt": "Hi", "schedule": "every 2h"}]})
    put(account.user / ".openclaw/cron/jobs.json", {"version": 1, "jobs": []})
    put(account.user / ".claude.json", {"projects": {str(account.user / "game"): {}}})
    tasks = {"tasks": [{"id": "b", "cron": "0 9 * * *", "prompt": "Hi", "recurring": True}]}
    put(account.user / "game/.claude/scheduled_tasks.json", tasks)

    child = on_terminal(account.env(), "-c", OFFER, command=sys.executable)
    for source, answer in {"a crontab": "y", "Hermes": "n", "Claude Code": "n"}.items():
        child.expect(f"Found 1 job from {source}")
        child.expect("Import them")
        child.sendline(answer)
    printed = rest_of(child)

    assert "1 job imported" in printed
    assert f"mur-sched import mur {account.user}/.hermes/cron/jobs.json" in printed
    assert "hermes cron pause ID" in printed
    assert [each["kind"] for each in account.json("schedule", "proposals", "mur")] == ["script"]


def test_terminal_shows_that_an_import_is_under_way(account):
    account("agent", "create", "mur")
    file = put(account.user / "crontab", "0 9 * * * echo hello")

    printed = rest_of(on_terminal(account.env(), "import", file))

    assert printed.index("Importing") < printed.index("Read 1 job from a crontab.")
