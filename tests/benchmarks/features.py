"""Every other feature through each interface that has it, on a small home and a large one."""

import asyncio
import json
import random
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import islice
from urllib.parse import urlsplit

import httpx
from mcp import Client, StdioServerParameters

from mur_sched.api import Scheduler
from mur_sched.model.times import iso
from mur_sched.store.yaml.emit import block
from tests.benchmarks.homes import (
    add_history,
    command,
    ms,
    next_minute,
    populate,
    report,
    timed,
    varied_entry,
    write_agent,
)
from tests.benchmarks.punctuality import serving
from tests.support.acp import PROGRAM

# Proposals, runs, entries to forecast, entries, and scripts at once.
SIZES = {"small": (5, 20, 20, 20, 2), "large": (1000, 100_000, 100, 10_000, 200)}
ASK = {"kind": "reminder", "in": "1h", "message": "ping", "asked_for": "ping me"}


def build(path, proposals, runs, forecast, entries):
    rng, due = random.Random(1), next_minute(3600)
    populate(path, 1, entries, due)
    for name, count in (("asks", 0), ("past", min(runs, 100))):
        write_agent(path, name, [varied_entry(rng, due, number) for number in range(count)])
    crons = (entry for number in range(1000) if "cron" in (entry := varied_entry(rng, due, number)))
    write_agent(path, "year", list(islice(crons, forecast)))
    (folder := path / "agents/asks/schedule-proposals").mkdir()
    for number in range(proposals):
        asked = {name: value for name, value in varied_entry(rng, due, number).items() if name not in ("id", "since")}
        (folder / f"{number}.yaml").write_text(block(asked | {"asked_for": f"request {number}"}))
    ids = list(Scheduler(path).agent("past").profile().entries)
    add_history(path, "past", ids, runs // len(ids))
    for name in ("typed", "called", "posted"):
        write_agent(path, name, [])
    jobs = (f"{number % 60} {number // 60} * * * echo {number}\n" for number in range(max(proposals, 20)))
    (path / "crontab").write_text("".join(jobs))
    add_acp_agent(path, reply_bytes=runs * 10 if runs > 20 else 100)
    subprocess.run(command(path, "status"), capture_output=True, check=False)  # the first sight of all this


def add_acp_agent(path, reply_bytes):
    (state := path.with_name(f"{path.name}-acp")).mkdir()
    program = shlex.join([sys.executable, str(PROGRAM), str(state)])
    subprocess.run(command(path, "agent", "create", "acp", "--acp", program), capture_output=True, check=True)
    with open(path / "agents/acp/profile.yaml", "a") as profile:
        profile.write(f"  writable: [{state}]\n")
    Scheduler(path).owner("acp").add({"every": "1d", "message": f"big {reply_bytes}"})


@contextmanager
def page(path):
    with subprocess.Popen(command(path, "serve", "--port", 0, "--json"), stdout=subprocess.PIPE) as server:
        try:
            url = urlsplit(json.loads(server.stdout.readline())["url"])
            headers = {"Authorization": f"Bearer {url.query.partition('=')[2]}"}
            with httpx.Client(base_url=f"http://{url.netloc}", headers=headers, timeout=60, trust_env=False) as client:
                yield lambda method, route, **body: client.request(method, route, json=body or None).raise_for_status()
        finally:
            server.terminate()


async def tool_time(path, agent, tool, arguments):
    program, *argv = command(path, "mcp", agent)
    async with Client(StdioServerParameters(command=program, args=argv)) as session:
        times = []
        for _ in range(3):
            began = time.perf_counter()
            assert not (await session.call_tool(tool, arguments)).is_error
            times.append(time.perf_counter() - began)
    return sorted(times)[1]


def measure(path):
    scheduler, edits = Scheduler(path), iter(range(1000))
    owner, agent = scheduler.owner, scheduler.agent
    year = time.strftime("%Y-%m-%d", time.gmtime(time.time() + 365 * 86400))

    def cli(*arguments):
        return timed(command(path, *arguments), 3)

    def mcp(name, tool, **arguments):
        return asyncio.run(tool_time(path, name, tool, arguments))

    def edit():
        return f"edit {next(edits)}"

    def each(action):
        return timed(action, 3)

    with page(path) as web:
        yield "list proposals (5; 1,000)", "command", cli("schedule", "proposals", "asks")
        yield "", "MCP", mcp("asks", "list_proposals")
        yield "", "Python", each(owner("asks").proposals)
        yield "", "web page", each(lambda: web("GET", "/proposals"))
        yield "propose one more", "command", cli("remind", "asks", "--in", "1h", "--message", "x", "--asked-for", "x")
        yield "", "MCP", mcp("asks", "remind", **ASK)
        yield "", "Python", each(lambda: agent("asks").propose(ASK))
        ids = (proposal.id for proposal in owner("asks").proposals())
        yield "accept one", "command", timed(command(path, "schedule", "accept", "asks", next(ids)))
        yield "", "Python", timed(lambda: owner("asks").accept(next(ids)))
        yield "", "web API", timed(lambda: web("POST", f"/api/proposals/asks/{next(ids)}/accept"))
        yield "newest runs (of 20; 100,000)", "command", cli("schedule", "runs", "past")
        yield "", "MCP", mcp("past", "runs")
        yield "", "Python", each(lambda: owner("past").runs(limit=50))
        yield "", "web page", each(lambda: web("GET", "/runs"))
        yield "one entry's runs", "command", cli("schedule", "runs", "past", 0, "--json")
        yield "all runs as JSON", "command", cli("schedule", "runs", "past", "--json")
        yield "inbox (20; 100,000)", "command", cli("inbox", "past")
        yield "", "web page", each(lambda: web("GET", "/inbox"))
        yield (
            "a year's forecast (20; 100 entries)",
            "command",
            cli("schedule", "next", "year", "--until", year, "--json"),
        )
        yield "", "MCP", mcp("year", "forecast", until=year)
        yield "", "Python", each(lambda: owner("year").forecast(until=year))
        yield "", "web API", each(lambda: web("GET", f"/api/next/year?until={year}"))
        yield (
            "edit an entry (of 20; 10,000)",
            "command",
            each(
                lambda: subprocess.check_output(command(path, "schedule", "update", "agent0", 7, "--message", edit()))
            ),
        )
        yield "", "Python", each(lambda: owner("agent0").update(7, {"message": edit()}))
        yield "", "web API", each(lambda: web("PATCH", "/api/entries/agent0/7", message=edit()))
        yield "list entries (20; 10,000)", "command", cli("schedule", "list", "agent0")
        yield "", "MCP", mcp("agent0", "list_entries")
        yield "", "web page", each(lambda: web("GET", "/entries"))
        for route in ("/", "/week", "/cost", "/health", "/entries/agent0/7", "/agents/agent0"):
            yield f"the page {route}", "web page", each(lambda route=route: web("GET", route))
        yield "preview a phrase", "command", cli("next", "agent0", "--every", "other tuesday 7pm")
        yield "skip one time", "command", cli("skip", "year", 0)
        yield "", "Python", each(lambda: owner("year").skip(0))
        yield "", "web API", each(lambda: web("POST", "/api/entries/year/0/skip"))
        yield "import a crontab (20; 1,000 jobs)", "command", timed(command(path, "import", "typed", path / "crontab"))
        yield "", "Python", timed(lambda: owner("called").import_file(path / "crontab"))
        crontab = (path / "crontab").read_text()
        yield "", "web API", timed(lambda: web("POST", "/api/imports/posted", content=crontab))
        yield "an ACP turn (reply of 100 B; 1 MB)", "command", cli("fire", "acp", 0)
        yield (
            "status of all this",
            "command",
            each(lambda: subprocess.run(command(path, "status"), capture_output=True)),
        )


def scripts_at_once(path, count):
    due = int(time.time()) + 3
    write_agent(path, "scripts", [{"at": iso(due, "UTC"), "exec": f"echo {number}"} for number in range(count)])
    with serving(path, "scripts") as runtime:
        return max(runtime.lateness(count))


def features(scratch):
    columns = []
    for size, (*counts, scripts) in SIZES.items():
        build(scratch / size, *counts)
        rows = list(measure(scratch / size))
        columns.append(
            [*rows, ("scripts due at once (2; 200), to the last", "runtime", scripts_at_once(scratch / size, scripts))]
        )
    for (what, interface, small), (_, _, large) in zip(*columns, strict=True):
        report(f"{what:<44}{interface:<10}{ms(small):>12}", ms(large), large / small)
