"""How a profile names the command that is its agent."""

import re

from msgspec import Struct

from mur_sched.model import field_types
from mur_sched.model.field_types import Field, FieldType
from mur_sched.model.text import quoted

PRESETS = ("claude", "codex", "gemini", "llm")


class RunnerConfig(Struct, frozen=True, omit_defaults=True):
    """A part that is None is the preset's, if there is one."""

    preset: str | None = None
    command: tuple[str, ...] = ()
    acp: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    options: tuple[str, ...] | None = None
    mcp: tuple[str, ...] | None = None
    files: dict[str, str] | None = None
    resume: tuple[str, ...] | None = None
    reply: str | None = None
    error: str | None = None
    session: str | None = None
    denied: str | None = None
    denied_pattern: str | None = None
    id_pattern: str | None = None
    forgotten_pattern: str | None = None
    escape_pattern: str | None = None
    per_folder: bool | None = None
    cost: str | None = None
    input_tokens: str | None = None
    output_tokens: str | None = None
    cumulative: tuple[str, ...] | None = None
    budget: tuple[str, ...] | None = None

    @property
    def program(self) -> tuple[str, ...]:
        return self.acp or self.command


def _selector(value: object) -> str:
    import jmespath

    try:
        expression = field_types.scalar(value).strip()
        if expression:
            jmespath.compile(expression)
    except (jmespath.exceptions.JMESPathError, RecursionError):
        raise ValueError(f"{quoted(value)} is not a JMESPath expression, such as `[-1].result`.") from None
    return expression


def _pattern(value: object) -> str:
    try:
        return re.compile(field_types.scalar(value)).pattern
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{quoted(value)} is not a regular expression: {error}.") from None


def _files(value: object) -> dict[str, str]:
    for name in field_types.mapping(value):
        if not name or name.startswith("/") or ".." in name.split("/"):
            raise ValueError(f"{quoted(name)} leaves the workspace. Name a file inside it.")
    return {name: field_types.scalar(text) for name, text in field_types.mapping(value).items()}


_SELECTOR = FieldType(_selector, {"type": "string"})
_PATTERN = FieldType(_pattern, {"type": "string"})
_FILES = FieldType(_files, {"type": "object", "additionalProperties": {"type": "string"}})
_FIGURE = field_types.one_of("cost", "input_tokens", "output_tokens")
ENVIRONMENT = field_types.mapping_of(FieldType(field_types.scalar, {"type": ["string", "number", "boolean"]}))

_MAPPING = field_types.record(
    RunnerConfig,
    {
        "preset": Field(field_types.one_of(*PRESETS), "The agent program that this is a variant of."),
        "command": Field(field_types.ARGV, "The command. It gets the prompt on stdin, and its stdout is the reply."),
        "acp": Field(field_types.ARGV, "In place of `command`: an agent that speaks the Agent Client Protocol."),
        "args": Field(field_types.ARGV, "Further arguments: allowed tools, model, budget."),
        "env": Field(ENVIRONMENT, "Further variables. `${NAME}` comes from the environment, then from secrets.env."),
        "options": Field(
            field_types.ARGV, "The arguments that make the program unattended and restricted, and print JSON."
        ),
        "mcp": Field(
            field_types.ARGV, "The arguments that attach the MCP server: `{server_command}` and `{server_args}`."
        ),
        "files": Field(_FILES, "Files to write in the agent's workspace before a turn that runs there."),
        "resume": Field(field_types.ARGV, "The arguments that continue the conversation `{session}`."),
        "reply": Field(_SELECTOR, "Where the reply is: JMESPath over the list of JSON values on stdout."),
        "error": Field(_SELECTOR, "Where an error is. Finding one fails the turn, even at exit status 0."),
        "session": Field(_SELECTOR, "Where the conversation's id is."),
        "denied": Field(_SELECTOR, "Where the tools that were denied are."),
        "denied_pattern": Field(_PATTERN, "Finds the tools that were denied on stderr. Its first group is the tool."),
        "id_pattern": Field(_PATTERN, "Tells the program's own conversation ids from names."),
        "forgotten_pattern": Field(_PATTERN, "Finds the error for a conversation that the program does not know."),
        "escape_pattern": Field(_PATTERN, "Finds what the program would act on in a prompt, and gets a backslash."),
        "cost": Field(_SELECTOR, "Where the cost is, in US dollars."),
        "input_tokens": Field(_SELECTOR, "Where the count of input tokens is."),
        "output_tokens": Field(_SELECTOR, "Where the count of output tokens is."),
        "cumulative": Field(
            field_types.list_of(_FIGURE.read, _FIGURE.schema), "Those of the three that count the whole conversation."
        ),
        "budget": Field(field_types.ARGV, "The arguments that end one turn once it has cost `{usd_per_day}`."),
        "per_folder": Field(
            field_types.BOOLEAN, "The program continues a conversation only in the folder where it began."
        ),
    },
)


def _runner(value: object) -> RunnerConfig:
    runner: RunnerConfig = _MAPPING.read({"preset": value} if isinstance(value, str) else value)
    if not runner.preset and not runner.program:
        raise ValueError("A runner needs `preset`, `command` or `acp`.")
    if runner.acp and runner != RunnerConfig(acp=runner.acp, args=runner.args, env=runner.env):
        raise ValueError("With `acp`, a runner takes only `args` and `env`.")
    return runner


RUNNER = FieldType(_runner, {"anyOf": [{"enum": list(PRESETS)}, _MAPPING.schema]})
