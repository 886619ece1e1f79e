"""The agent programs that work by name, as data. A profile can override any part."""

from msgspec.structs import asdict, replace

from mur_sched.model.runners import RunnerConfig

SERVER = "mur-sched"

_UUID = r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"

# Claude and Codex are told the agent again, since `agent connect` may have put another in the user's settings.
_PRESETS = {
    "claude": RunnerConfig(
        command=("claude",),
        options=(
            "--print",
            "--output-format=json",
            "--permission-mode=dontAsk",
            "--strict-mcp-config",
            '--settings={"env": {"MUR_AGENT": {agent}, "MUR_SCHED_HOME": {home}}}',
        ),
        mcp=(
            '--mcp-config={"mcpServers": {"mur-sched": {"command": {server_command}, "args": {server_args}}}}',
            "--allowedTools=mcp__mur-sched",
        ),
        resume=("--resume={session}",),
        reply="[?type=='result'] | [-1].result",
        error="[?type=='result' && is_error] | [-1] | result || errors || subtype",
        session="[?type=='result'] | [-1].session_id",
        denied="[].permission_denials[].join(' ', [tool_name, tool_input.command || tool_input.file_path || ''])",
        id_pattern=_UUID,
        forgotten_pattern="No conversation found|requires a valid session ID",
        # It attaches any file that a prompt names as @path, without asking, and a prompt can quote strangers.
        escape_pattern=r'(?<![A-Za-z0-9/])@(?="|\.\.|\S{0,255}[/~]|\S{256})',
    ),
    "codex": RunnerConfig(
        command=("codex",),
        options=(
            "exec",
            "--json",
            "--skip-git-repo-check",
            '--config=sandbox_mode="read-only"',
            # With nobody to ask, a request for more is refused, and unlike under `never` the output shows it.
            '--config=approval_policy="on-request"',
            '--config=approvals_reviewer="user"',
            "--config=shell_environment_policy.set.MUR_AGENT={agent}",
            "--config=shell_environment_policy.set.MUR_SCHED_HOME={home}",
        ),
        mcp=(
            "--config=mcp_servers.mur-sched.command={server_command}",
            "--config=mcp_servers.mur-sched.args={server_args}",
            '--config=mcp_servers.mur-sched.default_tools_approval_mode="approve"',
            '--config=mcp_servers.mur-sched.env_vars=["MUR_REPLY_TO"]',
            "--config=mcp_servers.mur-sched.required=true",
        ),
        resume=("resume", "{session}", "-"),
        reply="[?type=='turn.completed'] && ([?item.type=='agent_message'] | [-1].item.text || '')",
        error="[?type=='turn.failed'] | [-1].error.message",
        session="[?type=='thread.started'] | [-1].thread_id",
        denied="[].item | [?status=='declined' || (status=='failed' && exit_code==null && type!='mcp_tool_call')]"
        ".not_null(command, type)",
        id_pattern=_UUID,
        forgotten_pattern="no rollout found",
    ),
    "gemini": RunnerConfig(
        command=("gemini",),
        # Its default approval mode denies whatever would ask. Naming that mode would keep `args` from changing it.
        options=("--output-format=json",),
        env={"GEMINI_CLI_TRUST_WORKSPACE": "true"},
        mcp=("--allowed-mcp-server-names=mur-sched",),
        files={
            ".gemini/settings.json": '{"general": {"defaultApprovalMode": "default"}, "mcpServers": '
            '{"mur-sched": {"command": {server_command}, "args": {server_args}, "trust": true}}}'
        },
        resume=("--resume={session}",),
        reply="[-1].response",
        error="[-1].error.message",
        session="[-1].session_id",
        denied_pattern=r'Error executing tool (\S+): Tool (?:"\S+" not found|execution .*(?:denied|confirmation))',
        id_pattern=_UUID,
        forgotten_pattern="Invalid session identifier|No previous sessions found",
        per_folder=True,
    ),
    "llm": RunnerConfig(
        command=("llm",),
        options=("prompt", "--json"),
        resume=("--cid={session}",),
        reply="[-1].response",
        session="[-1].conversation_id",
        id_pattern="[0-7][0-9a-hjkmnp-tv-z]{25}",
        forgotten_pattern="No conversation found",
    ),
}


def with_preset(runner: RunnerConfig) -> RunnerConfig:
    """The runner, with its preset's part wherever it gives none of its own."""
    if runner.preset is None:
        return runner
    preset = _PRESETS[runner.preset]
    given = {part: value for part, value in asdict(runner).items() if value is not None}
    return replace(preset, **given | {"command": runner.command or preset.command, "env": preset.env | runner.env})
