"""What a runner's output says: its reply, its error, its conversation, and the tools that it was denied."""

import json
import re
from contextlib import suppress
from typing import Any

from mur_sched.errors import SchedError
from mur_sched.execution.processes import CUT_MARK, Exit
from mur_sched.model.jobs import Result
from mur_sched.model.records import Outcome
from mur_sched.model.runners import RunnerConfig
from mur_sched.model.text import encodable, one_line, quoted

_MOST_DENIALS = 5


def read_output(runner: RunnerConfig, ended: Exit) -> Result:
    program = runner.command[0]
    values = _json_values(ended.stdout)
    complaints = _json_values(ended.stderr) if ended.status else []
    errors = _texts(_select(runner.error, values) or _select(runner.error, complaints))
    if errors:
        return Result(error=f"{program} reported an error: {' '.join(errors)}", failure=Outcome.FAILED)
    if ended.status:
        return Result("" if runner.reply else ended.stdout, ended.failure(program), Outcome.FAILED)
    return Result(
        _reply(runner, ended, values) if runner.reply else ended.stdout,
        session=next(iter(_texts(_select(runner.session, values))), None),
        warning=_denials(runner, ended, values),
    )


def _reply(runner: RunnerConfig, ended: Exit, values: list[Any]) -> str:
    program = runner.command[0]
    _, was_cut, ending = ended.stdout.partition(CUT_MARK)
    # Whatever came before a cut was said on the way, and must not pass for the reply.
    reply = _select(runner.reply, _json_values(ending) if was_cut else values)
    if was_cut and not reply:
        raise SchedError(f"{program} printed more than the limit of 1 MB, and its reply was lost in the cut.")
    if not isinstance(reply, str):
        said = one_line(ended.stdout.strip() or ended.stderr)
        raise SchedError(
            f"{program} printed no text at {quoted(runner.reply)}, the runner's `reply`.",
            f"It printed: {said}" if said else "",
        )
    return encodable(reply)


def _denials(runner: RunnerConfig, ended: Exit, values: list[Any]) -> str:
    tools = _texts(_select(runner.denied, values))
    if runner.denied_pattern:
        for match in re.finditer(runner.denied_pattern, ended.stderr):
            tools.append((match[1] if match.lastindex else match[0]) or "")
    if not tools:
        return ""
    named = ", ".join(f"`{one_line(tool)}`" for tool in list(dict.fromkeys(tools))[:_MOST_DENIALS])
    return f"The turn was denied {named}. If it needs that, allow it in the `args` of its runner in the profile."


def _json_values(output: str) -> list[Any]:
    """One document or one for each line, whatever else is printed around them. An array gives its items."""
    values = []
    position = 0
    decoder = json.JSONDecoder()
    for start in re.finditer(r'(?m)^(?:\{\s*"|\[\s*\{)', output):
        if start.start() >= position:
            with suppress(ValueError, RecursionError):
                value, position = decoder.raw_decode(output, start.start())
                values += value if isinstance(value, list) else [value]
    return values


def _select(expression: str | None, values: list[Any]) -> object:
    if not expression:
        return None
    import jmespath

    try:
        return jmespath.search(expression, values)
    except (jmespath.exceptions.JMESPathError, TypeError) as error:
        raise SchedError(f"The runner's {quoted(expression)} does not fit its output: {error}") from None


def _texts(found: object) -> list[str]:
    items = found if isinstance(found, list) else [found]
    texts = [item if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in items if item]
    return [encodable(text) for text in texts]
