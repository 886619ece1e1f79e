"""One toolbox, served on stdin and stdout."""

from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from mur_sched.actions.agent import permission_prompt
from mur_sched.actions.agent.toolbox import Toolbox
from mur_sched.actions.agent.tools import Tool

_PERMISSION_TOOL = types.Tool(
    name=permission_prompt.NAME, description=permission_prompt.DESCRIPTION, input_schema=permission_prompt.SCHEMA
)


async def serve(toolbox: Toolbox, permissions: str | None = None) -> None:
    """Until the client closes stdin. This is the SDK's low-level server, since the other drops unknown arguments.

    With the socket for a turn's `permissions`, it also has the tool that Claude Code sends its permission prompts to.
    """

    async def list_tools(context: Any, request: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        tools = [_described(tool) for tool in toolbox.tools().values()]
        return types.ListToolsResult(tools=[*tools, _PERMISSION_TOOL] if permissions else tools)

    async def call_tool(context: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        if permissions and request.name == permission_prompt.NAME:
            decision = await permission_prompt.decide(permissions, request.arguments or {})
            return types.CallToolResult(content=[types.TextContent(text=decision)])
        answer = await toolbox.call(request.name, request.arguments)
        return types.CallToolResult(content=[types.TextContent(text=answer.text)], is_error=answer.is_error)

    server = Server(
        "mur-sched",
        version=version("mur-sched"),
        instructions=toolbox.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _described(tool: Tool) -> types.Tool:
    # Nothing is destructive: a proposal waits for the owner, who can also undo a pause or a cancellation.
    hints = types.ToolAnnotations(read_only_hint=tool.reads_only, open_world_hint=False)
    if not tool.reads_only:
        hints.destructive_hint = False
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints)
