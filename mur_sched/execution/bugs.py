"""Logging an error that is a fault of mur-sched's own."""

import logging
import traceback
from collections.abc import Callable

from mur_sched.model.text import escape_hidden


def log_bug(error: BaseException, mask: Callable[[str], str]) -> None:
    """With its traceback, on stderr unless the embedding program has set logging up."""
    lines = escape_hidden(mask("".join(traceback.format_exception(error))))
    logging.getLogger("mur_sched").error("This is a bug in mur-sched. Please report it.\n%s", lines.rstrip())
