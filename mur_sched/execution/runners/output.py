"""What a runner's output says: its reply, its error, its conversation, its usage, and the tools that it was denied."""

import json
import re
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from mur_sched.errors import SchedError
from mur_sched.execution.permissions import is_too_long_to_show
from mur_sched.execution.processes import CUT_MARK, Exit
from mur_sched.model.jobs import Result
from mur_sched.model.permissions import PermissionRequest
from mur_sched.model.records import Outcome
from mur_sched.model.runners import RunnerConfig
from mur_sched.model.text import encodable, one_line, quoted
from mur_sched.model.usage import Usage

_MOST_DENIALS = 5
_LARGEST_AMOUNT = 1e15


def read_output(runner: RunnerConfig, ended: Exit) -> tuple[Result, list[str]]:
    """With the tools that it was denied."""
    values = _json_values(ended.stdout)
    try:
        result = _result(runner, ended, values)
    except SchedError as error:
        result = Result(error=str(error), failure=Outcome.FAILED)
    return replace(result, usage=_usage(runner, values)), _denials(runner, ended, values)


def denial_warning(reported: list[str], asked: list[PermissionRequest], unasked: list[PermissionRequest]) -> str:
    """A program also reports what went through us. The owner knows of whatever they were `asked`."""
    known = {request.tool for request in (*asked, *unasked)}
    tools = [f"{each.tool}, too long to show you" if is_too_long_to_show(each) else each.rule for each in unasked]
    tools += [each for each in reported if each.partition(" ")[0] not in known]
    if not tools:
        return ""
    named = ", ".join(f"`{one_line(tool, 300)}`" for tool in list(dict.fromkeys(tools))[:_MOST_DENIALS])
    remedy = "allow it in the `args` of its runner" + (", or in the entry's `allow`," if unasked else "")
    return f"The turn was denied {named}. If it needs that, {remedy} in the profile."


def as_amount(found: object) -> float | None:
    """None for whatever is no count or price."""
    with suppress(ValueError, OverflowError):
        if isinstance(found, int | float | str) and not isinstance(found, bool) and 0 <= float(found) < _LARGEST_AMOUNT:
            return float(found)
    return None


def _usage(runner: RunnerConfig, values: list[Any]) -> Usage:
    def amount(selector: str | None) -> float | None:
        with suppress(SchedError):  # a sum fails where the program has left a figure out
            return as_amount(_select(selector, values))
        return None

    counts = (amount(runner.input_tokens), amount(runner.output_tokens))
    input_tokens, output_tokens = (None if count is None else int(count) for count in counts)
    return Usage(amount(runner.cost), input_tokens, output_tokens)


def _result(runner: RunnerConfig, ended: Exit, values: list[Any]) -> Result:
    program = runner.command[0]
    complaints = _json_values(ended.stderr) if ended.status else []
    errors = _texts(_select(runner.error, values) or _select(runner.error, complaints))
    if errors:
        return Result(error=f"{program} reported an error: {' '.join(errors)}", failure=Outcome.FAILED)
    if ended.status:
        return Result("" if runner.reply else ended.stdout, ended.failure(program), Outcome.FAILED)
    reply = _reply(runner, ended, values) if runner.reply else ended.stdout
    return Result(reply, session=next(iter(_texts(_select(runner.session, values))), None))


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


def _denials(runner: RunnerConfig, ended: Exit, values: list[Any]) -> list[str]:
    tools = _texts(_select(runner.denied, values))
    if runner.denied_pattern:
        for match in re.finditer(runner.denied_pattern, ended.stderr):
            tools.append((match[1] if match.lastindex else match[0]) or "")
    return tools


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
