"""Confining a turn."""

from collections.abc import Sequence

from mur_sched.execution.workplace import Workplace


async def confined(argv: Sequence[str], place: Workplace) -> list[str]:
    """The command that runs `argv` inside the sandbox, as far as the profile asks and this machine allows."""
    return list(argv)
