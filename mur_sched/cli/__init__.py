"""The command line: parse, make one call, render."""

import gc
import sys


def main() -> None:
    # Nearly all of a command's time is imports and short-lived data, in which there are no cycles worth finding.
    gc.disable()
    from mur_sched.cli.render.output import masked, report_error
    from mur_sched.cli.root import app
    from mur_sched.errors import SchedError

    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    chosen: dict[str, str | None] = {"home": None}  # filled in once the options have been read
    try:
        app(prog_name="mur-sched", obj=chosen)
    except SchedError as error:
        from mur_sched.store.home import Home

        report_error(masked(error, Home(chosen["home"])))
        sys.exit(1)
    except OSError as error:
        report_error(error)
        sys.exit(1)
    finally:
        gc.freeze()  # spares the interpreter a last collection on its way out
