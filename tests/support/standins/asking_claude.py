"""Stands in for Claude Code in a turn that wants to push. It asks through the permission prompt tool."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters


async def main(options):
    _, server_name, tool = options["--permission-prompt-tool"].split("__")
    server = json.loads(options["--mcp-config"])["mcpServers"][server_name]
    async with Client(StdioServerParameters(**server)) as client:
        answer = await client.call_tool(tool, {"tool_name": "Bash", "input": {"command": "git push"}})
    is_allowed = json.loads(answer.content[0].text)["behavior"] == "allow"
    reply = "Fixed and pushed." if is_allowed else "Fixed, but not pushed."
    print(json.dumps({"type": "result", "result": reply, "total_cost_usd": 0.42}))


if __name__ == "__main__":
    asyncio.run(main(dict(argument.partition("=")[::2] for argument in sys.argv[1:])))
