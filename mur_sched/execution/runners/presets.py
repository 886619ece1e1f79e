"""The agent programs that work by name, as data. A profile can override any part."""

from pathlib import Path

from msgspec.structs import asdict, replace

from mur_sched.model.runners import RunnerConfig

SERVER = "mur-sched"
PERMISSION_TOOL = f"mcp__{SERVER}__ask_permission"
NOT_LOADED = "could not load the conversation"
# Claude Code's own scheduler would take "remind me at ten", and its jobs end with the session.
NO_CLAUDE_CRON = {"CLAUDE_CODE_DISABLE_CRON": "1"}

_UUID = r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"

# Claude Code attaches any file that a prompt names as @path, without asking, and a prompt can quote strangers.
_AT_PATH = r'(?<![A-Za-z0-9/])@(?="|\.\.|\S{0,255}[/~]|\S{256})'
_CLAUDES_RESULT = "[?type=='result'] | [-1]"
_CODEXS_USAGE = "[?type=='turn.completed'] | [-1].usage"
_GEMINIS_TOKENS = "[-1].stats.models.*.tokens"

_ACP = RunnerConfig(
    forgotten_pattern=NOT_LOADED,
    escape_pattern=_AT_PATH,
    per_folder=True,
    cumulative=("cost", "input_tokens", "output_tokens"),
)
# Claude and Codex are told the agent again, since `agent connect` may have put another in the user's settings.
_PRESETS = {
    "claude": RunnerConfig(
        command=("claude",),
        options=(
            "--print",
            "--output-format=json",
            "--permission-mode=default",
            "--strict-mcp-config",
            '--settings={"env": {"MUR_AGENT": {agent}, "MUR_SCHED_HOME": {home}}}',
        ),
        mcp=(
            '--mcp-config={"mcpServers": {"mur-sched": {"command": {server_command}, "args": {server_args}}}}',
            "--allowedTools=mcp__mur-sched",
            f"--permission-prompt-tool={PERMISSION_TOOL}",
        ),
        # A tool call that waits for the owner must outlast any `permission_timeout`.
        env=NO_CLAUDE_CRON | {"MCP_TOOL_TIMEOUT": str(2**31 - 1), "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0"},
        budget=("--max-budget-usd={usd_per_day}",),
        resume=("--resume={session}",),
        reply="[?type=='result'] | [-1].result",
        error="[?type=='result' && is_error] | [-1] | result || errors || subtype",
        session="[?type=='result'] | [-1].session_id",
        denied="[].permission_denials[].join(' ', [tool_name, tool_input.command || tool_input.file_path || ''])",
        id_pattern=_UUID,
        forgotten_pattern="No conversation found|requires a valid session ID",
        escape_pattern=_AT_PATH,
        cost=f"{_CLAUDES_RESULT}.total_cost_usd",
        input_tokens=f"{_CLAUDES_RESULT}.usage | to_number(input_tokens) && "
        "sum([input_tokens, cache_creation_input_tokens, cache_read_input_tokens][?@])",
        output_tokens=f"{_CLAUDES_RESULT}.usage.output_tokens",
        cumulative=("cost",),  # since 2.1.277; before that, a resumed conversation counted from nothing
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
        input_tokens=f"{_CODEXS_USAGE}.input_tokens",
        output_tokens=f"{_CODEXS_USAGE}.output_tokens",
        cumulative=("input_tokens", "output_tokens"),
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
        error="[-1] | error.message || warnings[?starts_with(@, 'Loop detected') || contains(@, 'session turns')]",
        session="[-1].session_id",
        denied_pattern=r'Error executing tool (\S+): Tool (?:"\S+" not found|execution .*(?:denied|confirmation))',
        id_pattern=_UUID,
        forgotten_pattern="Invalid session identifier|No previous sessions found",
        escape_pattern=r"(?<!\\)@(?=\S)",  # it searches its folder for a file like any @word, even inside an address
        per_folder=True,
        input_tokens=f"{_GEMINIS_TOKENS} | (@ || null) && sum([].prompt)",
        output_tokens=f"{_GEMINIS_TOKENS} | (@ || null) && sum([].[candidates, thoughts][])",
    ),
    "llm": RunnerConfig(
        command=("llm",),
        options=("prompt", "--json"),
        resume=("--cid={session}",),
        reply="[-1].response",
        session="[-1].conversation_id",
        id_pattern="[0-7][0-9a-hjkmnp-tv-z]{25}",
        forgotten_pattern="No conversation found",
        input_tokens="[-1].input_tokens",
        output_tokens="[-1].output_tokens",
    ),
}


def program_names(runner: RunnerConfig) -> set[str]:
    """Those that its program may be known by. An adapter such as `claude-agent-acp` is the program that it wraps."""
    if runner.acp:
        return {name for name in _PRESETS if any(Path(word).name.startswith(name) for word in runner.acp)}
    return {runner.preset or "", Path(runner.command[0]).name}


def with_preset(runner: RunnerConfig) -> RunnerConfig:
    """The runner, with its preset's part wherever it gives none of its own."""
    if runner.acp:
        wrapped = {name: value for each in program_names(runner) for name, value in _PRESETS[each].env.items()}
        return replace(_ACP, acp=runner.acp, args=runner.args, env=wrapped | runner.env)
    if runner.preset is None:
        return runner
    preset = _PRESETS[runner.preset]
    given = {part: value for part, value in asdict(runner).items() if value is not None}
    return replace(preset, **given | {"command": runner.command or preset.command, "env": preset.env | runner.env})
