"""The installed MCP server, driven by the SDK's client."""

import asyncio
import json
import shutil

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from mur_sched.execution.sandbox.bubblewrap import why_unavailable
from tests.support.harness import COMMAND

ASK = {"kind": "reminder", "message": "記得吃藥 💊", "asked_for": "十點叫我吃藥"}
TOOLS = (
    "remind list_entries show_entry list_proposals decisions forecast runs skip move done withdraw pause cancel wait"
)


def client(shell, *flags, before=(), mode="auto"):
    home = ["--home", str(shell.home)]
    server = StdioServerParameters(command=COMMAND, args=[*home, *before, "mcp", "mur", *flags], env={"TZ": "UTC"})
    return Client(stdio_client(server), mode=mode, read_timeout_seconds=90)


async def call(session, tool, **arguments):
    result = await session.call_tool(tool, arguments)
    return json.loads(result.content[0].text) | {"is_error": result.is_error}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_client_lists_the_tools_proposes_and_is_told_what_was_wrong(shell, mode):
    shell("agent", "create", "mur", "--tz", "Asia/Taipei")

    async def talk():
        async with client(shell, mode=mode) as session:
            assert [tool.name for tool in (await session.list_tools()).tools] == TOOLS.split()
            wrong = await call(session, "remind", **ASK, cron="0 10 * * *", agent="other")
            assert wrong["is_error"] and "agent: This key is unknown" in wrong["error"] and wrong["valid_example"]
            return await call(session, "remind", **ASK, cron="0 10 * * *", once="true")

    answer = asyncio.run(talk())

    [proposal] = shell.json("schedule", "proposals", "mur")
    assert (proposal["id"], proposal["message"], len(proposal["next"])) == (answer["id"], ASK["message"], 1)
    assert proposal["next"][0].endswith("T10:00:00+08:00")


@pytest.mark.parametrize("confined", [False, True])
def test_granted_timer_wakes_the_waiting_chat_while_other_calls_go_on(shell, confined):
    if confined and (cause := why_unavailable(shutil.which("bwrap"))):
        pytest.skip(cause)
    shell("agent", "create", "mur")
    shell("agent", "grant", "mur", "reminders")
    shell.runtime()
    before = ["agent", "shell", "mur", "--", COMMAND] if confined else []

    async def talk():
        async with client(shell, "--reply-to", "chat-1", before=before) as session:
            waiting = asyncio.create_task(call(session, "wait", seconds=60))
            receipt = await call(session, "remind", **ASK | {"asked_for": "馬上叫我吃藥"}, every="1s", once=True)
            assert receipt["standing_grant"] and receipt["runtime_alive"]
            return await waiting, await call(session, "runs")

    woken, history = asyncio.run(talk())

    assert [(each["text"], each["reply_to"]) for each in woken["results"]] == [(ASK["message"], "chat-1")]
    assert [run["output"] for run in history["runs"]] == [ASK["message"]]


def test_server_for_an_unknown_agent_or_another_one_does_not_start(shell):
    shell("agent", "create", "mur")

    assert "not found" in shell("mcp", "absent", status=1).stderr
    assert "not found" in shell("mcp", "mur", status=1, env={"MUR_AGENT": "other"}).stderr
    assert shell("mcp", "mur").stdout == ""
