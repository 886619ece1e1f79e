"""A user's crontab, as Debian's cron and cronie read it."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import PurePath

from mur_sched.model.cron import backward_ranges
from mur_sched.model.field_types import Values
from mur_sched.model.importing.cron_dialects import five_fields
from mur_sched.model.importing.secrets import assignments
from mur_sched.model.importing.source import Source, SourceJob, reading
from mur_sched.model.text import quoted
from mur_sched.model.times import DAY, parse_zone, wall_time

_VARIABLE = re.compile(r"""(?P<quote>["']?)(?P<name>[A-Za-z_][\w.-]*)(?P=quote)[ \t]*=[ \t]*(?P<value>.*)""")
_JOB = re.compile(r"-?(?P<schedule>@[A-Za-z]+|[0-9*~]\S*(?:\s+\S+){4})\s+(?P<command>.+)")
_SCHEDULE = re.compile(
    r"@(reboot|yearly|annually|monthly|weekly|daily|midnight|hourly)|([0-9*~][0-9*~,/-]*\s+){2}[0-9*?L~]\S*\s+\S+\s+\S+",
    re.IGNORECASE,
)
# In cronie and the BSDs: mail only on failure, no line in the log, and one run at a time.
_OPTIONS = re.compile(r"(?P<options>(?:-[nqs]+\s+)*)(?P<command>.*)")
_SCRIPT_SUFFIXES = (".sh", ".bash", ".py", ".pl", ".rb", ".php", ".js")
_PREPARATIONS = ("cd", "test", "[", "sleep", "source", "export")  # these come before the job's own program
_FOR_CRON_ITSELF = ("CRON_TZ", "RANDOM_DELAY", "MAILTO", "MAILFROM", "CONTENT_TYPE", "CONTENT_TRANSFER_ENCODING")
_SYSTEM_FOLDERS = (PurePath("/etc"), PurePath("/etc/cron.d"))
_SYSTEM_USERS = ("root", "www-data", "nobody", "daemon", "munin", "logcheck", "smmsp")  # none is also a command
# Cron never ends a job, and never runs one late. Our defaults would end a backup, or shut down at breakfast.
_AS_CRON_RUNS_IT = {"kind": "script", "timeout": "24h", "late_limit": "5m"}


def is_crontab(text: str) -> bool:
    """It has a job, or else nothing but comments and variables."""
    has_other_lines = False
    for _, line in _lines(text):
        job = _JOB.fullmatch(line)
        if job and _SCHEDULE.fullmatch(job["schedule"]):
            return True
        has_other_lines = has_other_lines or not _VARIABLE.fullmatch(line)
    return not has_other_lines


def read(text: str, source: Source) -> Iterator[SourceJob]:
    """A variable holds for the lines that follow it."""
    variables: dict[str, str] = {}
    for number, line in _lines(text):
        variable = _VARIABLE.fullmatch(line)
        if variable:
            variables[variable["name"]] = _unquoted(variable["value"])
            continue
        job = SourceJob(f"line {number}")
        with reading(job):
            _read_job(job, line, variables, source)
        yield job


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield number, line.strip()


def _unquoted(value: str) -> str:
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return value[1:-1] if is_quoted else value


def _read_job(job: SourceJob, line: str, variables: dict[str, str], source: Source) -> None:
    parts = _JOB.fullmatch(line)
    if parts is None:  # it is not quoted, since it may be a variable with a secret
        raise ValueError("This is neither `NAME=value` nor five time fields and a command.")
    schedule, job.title = " ".join(parts["schedule"].split()), parts["command"]
    job.key = f"{schedule} {' '.join(job.title.split())}"
    if schedule.lower() == "@reboot":
        raise ValueError("`@reboot` has no equivalent here. Leave this line in the crontab.")
    if "~" in schedule:
        raise ValueError("`~` picks a random time, which cannot be forecast. Add it with a fixed time and `stagger`.")
    if job.title.split()[0] in _SYSTEM_USERS or (source.path and source.path.parent in _SYSTEM_FOLDERS):
        raise ValueError("This line of a system crontab names a user to run as. Here every job runs as you.")

    if variables.get("SHELL", "").startswith("/"):
        job.files.append(variables["SHELL"])
    job.default_name = _program_in(parts["command"])
    fields = five_fields(schedule)
    zone = parse_zone(variables["CRON_TZ"]) if variables.get("CRON_TZ") else source.zone
    job.notes += _notes_on_times(fields, zone, source)
    job.fields = {
        "cron": " ".join(fields),
        "tz": zone,
        "exec": _command(job, parts["command"], variables, source),
        "workdir": variables.get("HOME") or "~",
        **_AS_CRON_RUNS_IT,
        **_from_cron_variables(job, variables),
    }


def _program_in(command: str) -> str:
    """The first script that the command names, or else its first program. Empty if neither is plain to see."""
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    with suppress(ValueError):  # a quote that is not closed
        for is_operator, part in groupby(words, key=lambda word: word in ("&&", "||", ";", "|")):
            # An option, a variable's value and an address may hold a secret.
            paths = [PurePath(word) for word in part if not (word.startswith("-") or "=" in word or ":" in word)]
            if is_operator or not paths or paths[0].name in ("", *_PREPARATIONS):
                continue  # the command `.` has an empty name
            name = next((path.stem for path in paths if path.suffix in _SCRIPT_SUFFIXES), paths[0].name)
            return name if re.fullmatch(r"[^\W\d][\w.+-]{0,59}", name) else ""
    return ""


def _notes_on_times(fields: list[str], zone: str, source: Source) -> Iterator[str]:
    """It fires here as the line reads, which is not what every cron does."""
    for each in backward_ranges(fields):
        yield f"{quoted(each)} runs backwards, which cron does not allow, so it may not have fired at these times."
    this_season_and_the_other = (source.now, source.now + 183 * DAY)
    if any(wall_time(each, zone) != wall_time(each, source.zone) for each in this_season_and_the_other):
        yield f"The cron of Debian and Ubuntu ignores CRON_TZ. There, it fired at these times in {source.zone}."


def _from_cron_variables(job: SourceJob, variables: dict[str, str]) -> Values:
    fields: Values = {}
    if variables.get("MAILTO") == "":
        fields["deliver"] = []
    elif "MAILTO" in variables:
        job.notes.append("MAILTO is not carried over: what it prints goes to the agent's channels.")
    if variables.get("RANDOM_DELAY"):
        fields["stagger"] = f"{variables['RANDOM_DELAY']}m"
    if variables.get("TZ") and not variables.get("CRON_TZ"):
        job.notes.append("As in cron, TZ reaches the command, and does not change when it fires. CRON_TZ would.")
    return fields


def _command(job: SourceJob, written: str, variables: dict[str, str], source: Source) -> str:
    """For `exec`. It starts with the job's own text, which is what a list has room for."""
    parts = _OPTIONS.fullmatch(written)
    assert parts
    is_quiet_unless_it_fails = "n" in parts["options"]
    command, *input_lines = _split_at_percent_signs(parts["command"])
    if not command.strip():
        raise ValueError("It has no command before its first `%`.")
    passed_on = {name: value for name, value in variables.items() if name not in _FOR_CRON_ITSELF}
    words, job.secrets = assignments(passed_on, source.secret_names)
    if input_lines and not input_lines[-1]:
        input_lines.pop()  # cron ends the input with one newline, whether or not a `%` does
    if input_lines:
        words.insert(0, f"printf '%s\\n' {shlex.join(input_lines)} |")
    shell = shlex.quote(variables.get("SHELL") or "/bin/sh")
    if not (words or is_quiet_unless_it_fails):
        return f"{shell} -c {shlex.quote(command)} 2>&1"
    run = " ".join([*words, shell, '-c "$1" 2>&1'])
    if is_quiet_unless_it_fails:
        run = f'printed=$({run}) || {{ status=$?; printf %s "$printed"; exit $status; }}'
    return f"set -- {shlex.quote(command)}; {run}"


def _split_at_percent_signs(written: str) -> list[str]:
    r"""The command, then the lines of its input. `\%` is a percent sign, and any other backslash stays."""
    pieces = [""]
    for token in re.findall(r"\\.?|%|[^\\%]+", written):
        if token == "%":
            pieces.append("")
        else:
            pieces[-1] += "%" if token == r"\%" else token
    return pieces
