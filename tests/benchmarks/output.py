"""Large outputs, and the length of what a model has to read."""

import asyncio
import json
import subprocess
import sys
import time

from mcp import Client, StdioServerParameters

from mur_sched.model.records import Outcome, Run, slot_run_id
from mur_sched.store.home import Home
from tests.benchmarks.homes import command, mb, ms, populate, report, write_agent

ASK = {"kind": "reminder", "every": "weekday at 8:30", "message": "Call Sam", "asked_for": "call Sam weekdays at 8:30"}


# A child starts with its parent's peak of memory, so a small process stands in between.
_MEASURING = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def time_and_memory(argv):
    seconds, kilobytes = subprocess.check_output([sys.executable, "-S", "-c", _MEASURING, *argv]).split()
    return float(seconds), int(kilobytes) << 10


def calendar_file(path):
    write_agent(path, "mur", [{"cron": f"{minute} * * * *", "message": f"Stretch {minute}"} for minute in range(11)])
    year = time.strftime("%Y-%m-%d", time.gmtime(time.time() + 365 * 86400))
    (ics_time, ics_memory), (json_time, json_memory) = (
        time_and_memory(command(path, "schedule", "next", "--until", year, flag)) for flag in ("--ics", "--json")
    )
    report(f"96,000 firings as --ics: time (--json {ms(json_time)})", ms(ics_time), ics_time / json_time, 3)
    report(f"the same: memory (--json {mb(json_memory)})", mb(ics_memory), ics_memory / json_memory, 2)


def long_history(path):
    memory = {}
    for name, count in (("some", 200), ("many", 1000)):
        write_agent(path, name, [])
        with Home(path).agent(name).database.write() as queries:
            for due in range(count):
                run = Run(slot_run_id(name, "x", due), "x", "slot", due, "finished", outcome=Outcome.OK)
                run.output = f"line {due:>4}\n" * 10_000
                queries.add_run(run)
                queries.flush()
        _, memory[name] = time_and_memory(command(path, "schedule", "runs", name, "--json"))
    some, many = memory.values()
    report(f"runs --json over 100 MB of output: memory (20 MB: {mb(some)})", mb(many), many / some, 1.2)


async def tool_sizes(path):
    populate(path, 1, 20)
    program, *argv = command(path, "mcp", "agent0")
    async with Client(StdioServerParameters(command=program, args=argv)) as session:
        tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in (await session.list_tools()).tools]
        texts = {
            "the list of tools": (json.dumps(tools), 9000),
            "the answer to `remind`": ((await session.call_tool("remind", ASK)).content[0].text, 600),
            "`forecast` of 20 entries": ((await session.call_tool("forecast", {})).content[0].text, 3000),
        }
    for what, (text, most) in texts.items():
        report(f"MCP, in characters: {what} (at most {most:,})", f"{len(text):,}", len(text) / most, 1)


def output(scratch):
    calendar_file(scratch / "calendar")
    long_history(scratch / "history")
    asyncio.run(tool_sizes(scratch / "tools"))
