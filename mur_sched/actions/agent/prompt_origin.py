"""Whether a person or a script gave the prompt that a client's hook tells of. Each client shows it differently."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

_ANCESTORS_SEARCHED = 4
_GEMINI_EVENTS = ("BeforeAgent", "AfterAgent", "AfterTool")


def is_typed_by_a_person(event: Mapping[str, Any]) -> bool:
    if event.get("source") not in (None, "user"):
        return False
    if event.get("hook_event_name") in _GEMINI_EVENTS:
        return not _is_headless_gemini()
    if "turn_id" in event:
        return not _is_codex_exec()
    # Claude Code does not always send `source`, but tells its hooks how it was started.
    is_sdk = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    return not is_sdk and os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"


def _is_codex_exec() -> bool:
    arguments, _ = _started_as("codex")
    return any(word in ("exec", "e") for word in arguments)


def _is_headless_gemini() -> bool:
    arguments, has_terminal = _started_as("gemini")
    if not arguments or any(word in ("--acp", "--experimental-acp") for word in arguments):  # an editor drives it
        return False
    return not has_terminal or any(word.partition("=")[0] in ("-p", "--prompt") for word in arguments)


def _started_as(program: str) -> tuple[list[str], bool]:
    """The command line of the client that started this hook, and whether its input is a terminal."""
    import psutil

    with suppress(psutil.Error):
        for ancestor in psutil.Process().parents()[:_ANCESTORS_SEARCHED]:
            arguments = ancestor.cmdline()
            if any(Path(word).stem == program and " " not in word for word in arguments[:3]):
                return arguments, _reads_a_terminal(ancestor.pid) and ancestor.terminal() is not None
    return [], False


def _reads_a_terminal(pid: int) -> bool:
    try:
        return os.readlink(f"/proc/{pid}/fd/0").startswith(("/dev/pts/", "/dev/tty", "/dev/console"))
    except OSError:
        return True  # only Linux says
