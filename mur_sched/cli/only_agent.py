"""Leaving NAME out, where a home has one agent."""

import re
from collections.abc import Sequence
from typing import Any

from mur_sched.model.destinations import NAME


def with_agents_name(command: Any, ctx: Any, words: list[str]) -> list[str]:
    """A command's words, with the only agent's name put in where its first argument is an agent and is lacking."""
    arguments = [param for param in command.params if param.param_type_name == "argument"]
    if not (arguments and arguments[0].name == "agent" and arguments[0].required) or ctx.resilient_parsing:
        return words
    parsed, extra, _ = command.make_parser(ctx).parse_args(list(words))
    if extra or parsed.get("help"):
        return words
    typed = [word for param in arguments for word in _words_in(parsed.get(param.name))]
    is_all_after_dashes = "--" in words and len(typed) == len(words) - words.index("--") - 1
    is_no_name = bool(typed) and not re.fullmatch(NAME, typed[0])
    if typed and not is_all_after_dashes and _can_only_be_a_name(typed, arguments, parsed, has_dashes="--" in words):
        return words

    from mur_sched.actions.reader import visible_agents
    from mur_sched.cli.options import home

    names = visible_agents(home(ctx))
    if (not typed or is_no_name) and len(names) != 1:
        ctx.fail(
            f"Name the agent: {', '.join(names[:20])}." if names else "There is no agent yet. Run `mur-sched setup`."
        )
    is_named = (
        bool(typed) and home(ctx).has(typed[0]) and not (is_all_after_dashes and len(typed) == 1 < len(arguments))
    )
    return [names[0], *words] if len(names) == 1 and not is_named else words


def _words_in(value: object) -> Sequence[str]:
    if isinstance(value, str):
        return [value]
    return value if isinstance(value, list | tuple) else []


def _can_only_be_a_name(typed: list[str], arguments: list[Any], parsed: dict[str, Any], *, has_dashes: bool) -> bool:
    """So that a misspelt agent is reported as that, and not taken for the next argument."""
    if len(typed) >= len(arguments) and arguments[-1].nargs == 1:
        return True
    if not re.fullmatch(NAME, typed[0]):
        return False
    following = arguments[1]
    if following.name == "cron_argument":  # a schedule is never one word, but a message can be
        return len(typed) > 1 or isinstance(parsed.get("message_"), str)
    return has_dashes or ("int" in following.type.name and not typed[0].isdigit())
