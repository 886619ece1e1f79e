"""A scripted agent on the ACP SDK. Its one argument is a folder, where it logs what it hears and keeps its sessions.

The last line of a prompt is its script, with " ; " between steps:

    say TEXT, think TEXT, big BYTES     what it replies
    run COMMAND, edit PATH, ours        it asks permission, and its reply ends with the kind of option that it got
    cost USD                            the session's total grows by this
    remind, recall                      it calls our MCP server; it replies with the session's earlier scripts
    hang, crash, fail, refuse           how it goes wrong
"""

import asyncio
import json
import os
import sys
import uuid
from pathlib import Path

import pydantic

pydantic.BaseModel.model_config["defer_build"] = True  # it starts for each turn, and uses few of the SDK's models

import acp  # noqa: E402
from acp import schema  # noqa: E402

KINDS = ("allow_always", "allow_once", "reject_once", "reject_always")
OPTIONS = [schema.PermissionOption(option_id=kind, name=kind, kind=kind) for kind in KINDS]


def text_block(text):
    return schema.TextContentBlock(type="text", text=text)


class ScriptedAgent:
    def __init__(self, folder):
        self.folder, self.cancelled = folder, asyncio.Event()

    def on_connect(self, client):
        self.client = client

    def log(self, **event):
        with (self.folder / "log.jsonl").open("a") as file:
            print(json.dumps(event), file=file)

    async def initialize(self, protocol_version, **_):
        can_load = not (self.folder / "cannot-load").exists()
        return schema.InitializeResponse(
            protocol_version=1, agent_capabilities=schema.AgentCapabilities(load_session=can_load)
        )

    async def new_session(self, cwd, mcp_servers, **_):
        if (self.folder / "signed-out").exists():
            raise acp.RequestError.auth_required()
        self.id, self.state, self.servers = uuid.uuid4().hex, {"scripts": [], "cost": 0}, mcp_servers
        return schema.NewSessionResponse(session_id=self.id)

    async def load_session(self, cwd, session_id, mcp_servers, **_):
        path = self.folder / f"{session_id}.session"
        if not path.exists():
            raise acp.RequestError.resource_not_found(session_id)
        self.id, self.state, self.servers = session_id, json.loads(path.read_text()), mcp_servers
        await self.say("(a replay of the conversation)")
        return schema.LoadSessionResponse()

    async def cancel(self, session_id, **_):
        self.log(cancelled=True)
        self.cancelled.set()

    async def prompt(self, session_id, prompt, **_):
        script = prompt[0].text.splitlines()[-1]
        self.log(prompt=prompt[0].text, pid=os.getpid(), keys=sorted(each for each in os.environ if "KEY" in each))
        self.outcomes, stop_reason = [], None
        for step in script.split(" ; "):
            verb, _, rest = step.partition(" ")
            stop_reason = stop_reason or await getattr(self, verb, self.nothing)(*filter(None, [rest]))
        if self.outcomes:
            await self.say(" ".join(self.outcomes))
        self.state["scripts"].append(script)
        (self.folder / f"{self.id}.session").write_text(json.dumps(self.state))
        return schema.PromptResponse(stop_reason=stop_reason or "end_turn")

    async def nothing(self, *_):
        await self.say("NOTHING")

    async def say(self, text):
        await self.client.session_update(
            self.id, schema.AgentMessageChunk(session_update="agent_message_chunk", content=text_block(text))
        )

    async def think(self, text):
        await self.client.session_update(
            self.id, schema.AgentThoughtChunk(session_update="agent_thought_chunk", content=text_block(text))
        )

    async def big(self, size):
        await self.say(("x" * 99 + "\n") * (int(size) // 100) + "The end.")

    async def recall(self):
        await self.say(" / ".join(self.state["scripts"]) or "It is our first talk.")

    async def cost(self, amount):
        self.state["cost"] += float(amount)
        cost = schema.Cost(amount=self.state["cost"], currency="USD")
        await self.client.session_update(
            self.id, schema.UsageUpdate(session_update="usage_update", used=1, size=9, cost=cost)
        )

    async def run(self, command):
        await self.ask(title="Run a harmless command", kind="execute", raw_input={"command": command})

    async def edit(self, path):
        await self.ask(title="Edit", kind="edit", locations=[schema.ToolCallLocation(path=path)])

    async def ours(self, kind="other"):
        await self.ask(title="mcp__mur-sched__remind", kind=kind)

    async def ask(self, title, **details):
        call = uuid.uuid4().hex
        await self.client.session_update(
            self.id, schema.ToolCallStart(session_update="tool_call", tool_call_id=call, title=title, **details)
        )
        response = await self.client.request_permission(
            session_id=self.id, tool_call=schema.ToolCallUpdate(tool_call_id=call), options=OPTIONS
        )
        self.outcomes.append(getattr(response.outcome, "option_id", "cancelled"))

    async def remind(self):
        from mcp import Client, StdioServerParameters

        (server,) = self.servers
        env = {each.name: each.value for each in server.env}
        async with Client(StdioServerParameters(command=server.command, args=server.args, env=env)) as tools:
            await tools.call_tool("remind", {"message": "Tea", "asked_for": "tea", "kind": "reminder", "in": "1h"})

    async def hang(self):
        await self.cancelled.wait()
        return "cancelled"

    async def refuse(self):
        return "refusal"

    async def fail(self):
        raise acp.RequestError(-32603, "out of credit")

    async def crash(self):
        print("panic: the model went away", file=sys.stderr, flush=True)
        os._exit(3)


if __name__ == "__main__":
    asyncio.run(acp.run_agent(ScriptedAgent(Path(sys.argv[1]))))
