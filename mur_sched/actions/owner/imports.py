"""The owner's import of another scheduler's jobs. `import_files` does the work, and loads only when needed."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from mur_sched.actions.owner.base import OwnerBase

if TYPE_CHECKING:
    from mur_sched.actions.owner.import_reports import ImportReport


class ImportActions(OwnerBase):
    def import_file(
        self, path: str | Path, *, accept: bool = False, tz: str | None = None, again: bool = False
    ) -> "ImportReport":
        """Make each job of a crontab, OpenClaw, Hermes, Claude Code or a calendar a proposal of the owner's.

        `accept` grants them at once. `tz` is the zone of the jobs that name none. `again` also brings back those that
        were imported before, and then declined or removed.
        """
        from mur_sched.actions.owner.import_files import import_content, read_source

        path = Path(os.path.expanduser(path)).absolute()
        return import_content(self, read_source(path), path, accept=accept, tz=tz, again=again)

    def import_content(
        self, content: str | bytes, *, accept: bool = False, tz: str | None = None, again: bool = False
    ) -> "ImportReport":
        """The same, for the content of such a file."""
        from mur_sched.actions.owner.import_files import import_content

        as_bytes = content.encode(errors="surrogatepass") if isinstance(content, str) else content
        return import_content(self, as_bytes, None, accept=accept, tz=tz, again=again)
