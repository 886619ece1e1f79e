"""How a profile names the command that is its agent."""

from msgspec import Struct

from mur_sched.model import values as form
from mur_sched.model.values import Form, Key

PRESETS = ("claude", "codex", "gemini", "llm")


class Runner(Struct, frozen=True):
    preset: str | None = None
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}


ENVIRONMENT = form.mapping_of(Form(form.scalar, {"type": ["string", "number", "boolean"]}))

_MAPPING = form.record(
    Runner,
    {
        "preset": Key(form.one_of(*PRESETS), "The agent program that this is a variant of."),
        "command": Key(form.ARGV, "The command. It gets the prompt on stdin, and its stdout is the reply."),
        "args": Key(form.ARGV, "Further arguments: allowed tools, model, budget."),
        "env": Key(ENVIRONMENT, "Further variables. `${NAME}` comes from the environment, then from secrets.env."),
    },
)


def _runner(value: object) -> Runner:
    runner: Runner = _MAPPING.read({"preset": value} if isinstance(value, str) else value)
    if not runner.preset and not runner.command:
        raise ValueError("A runner needs `preset` or `command`.")
    return runner


RUNNER = Form(_runner, {"anyOf": [{"enum": list(PRESETS)}, _MAPPING.schema]})
