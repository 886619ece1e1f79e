"""What each agent program may write in the sandbox: its conversations and its login, but never its settings.

These programs keep all three in one folder, where they also make lock files and replace files by renaming. So the
sandbox gets a folder of its own in that place, which all turns share. The real settings are mounted into it read-only,
the real conversations writable, and the login is copied both ways.
"""

import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path

from msgspec import Struct

from mur_sched.errors import StorageError
from mur_sched.execution.sandbox.mounts import Mounts
from mur_sched.execution.sandbox.paths import real
from mur_sched.files import read_bytes, write_atomically

_COPY_EVERY = 0.2
_LARGEST_COPIED = 4 << 20
_NEVER_SHOWN = (".*", "*.lock", "*.tmp")


class ProgramFiles(Struct, frozen=True):
    folder: Path
    settings: tuple[str, ...]  # read-only even where they do not exist yet; a folder's name ends in a slash
    conversations: tuple[str, ...] = ()
    copied: tuple[str, ...] = ()
    scratch: tuple[str, ...] = ()  # patterns of names that the sandbox has its own of


def program_files(env: Mapping[str, str]) -> dict[str, ProgramFiles]:
    user = Path(env.get("HOME") or Path.home())
    return {
        "claude": ProgramFiles(
            Path(env.get("CLAUDE_CONFIG_DIR") or user / ".claude"),
            settings=("settings.json", "CLAUDE.md", ".claude.json", "agents/", "commands/", "rules/", "skills/"),
            conversations=("projects",),
            copied=(".credentials.json",),
            scratch=(
                *("backups", "cache", "debug", "file-history", "history.jsonl", "ide", "paste-cache", "plans"),
                *("rm-guard", "session-env", "sessions", "shell-snapshots", "statsig", "tasks", "telemetry", "todos"),
            ),
        ),
        "codex": ProgramFiles(
            Path(env.get("CODEX_HOME") or user / ".codex"),
            settings=("config.toml", "hooks.json", "AGENTS.md", ".env", "rules/", "skills/"),
            conversations=("sessions",),
            copied=("auth.json", ".credentials.json"),
            scratch=(
                *("*.sqlite*", "*-locks", "*_cache.json", "cache", "history.jsonl", "installation_id", "log"),
                *("session_index.jsonl", "shell_snapshots", "tmp", "version.json", "app-server-*"),
            ),
        ),
        "gemini": ProgramFiles(
            Path(env.get("GEMINI_CLI_HOME") or user) / ".gemini",
            settings=("settings.json", "GEMINI.md", ".env", "extensions/", "policies/", "tmp/bin/"),
            conversations=("tmp",),
            copied=("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "projects.json"),
            scratch=("history", "installation_id", "state.json"),
        ),
    }


def llm_files(env: Mapping[str, str]) -> ProgramFiles:
    """llm keeps its conversations in a database beside its settings, so its real folder has to be writable."""
    configs = Path(env.get("XDG_CONFIG_HOME") or Path(env.get("HOME") or Path.home()) / ".config")
    settings = ("keys.json", "aliases.json", "default_model.txt", "model_options.json", "extra-openai-models.yaml")
    return ProgramFiles(Path(env.get("LLM_USER_PATH") or configs / "io.datasette.llm"), (*settings, "templates"))


def programs_in_use(env: Mapping[str, str]) -> list[str]:
    """Those that have a folder, so that the user has started them before."""
    every = program_files(env) | {"llm": llm_files(env)}
    return [name for name, files in every.items() if files.folder.is_dir()]


def mount_program_folder(mounts: Mounts, files: ProgramFiles, stand_in: Path) -> None:
    folder = real(files.folder)
    for made in (folder, stand_in):
        made.mkdir(mode=0o700, parents=True, exist_ok=True)
    mounts.stand_in(folder, stand_in)
    for name in files.conversations:
        (folder / name).mkdir(mode=0o700, exist_ok=True)
        _clear_mount_point(stand_in / name, is_folder=True)
        mounts.writable(folder / name, real(folder / name))
    not_shown = (*_NEVER_SHOWN, *files.conversations, *files.copied, *files.scratch)
    others = [name for name in os.listdir(folder) if not any(fnmatch(name, pattern) for pattern in not_shown)]
    for name in (*files.settings, *others):
        source = real(folder / name)
        if not source.exists():
            source = _empty_setting(name, stand_in)
        if "/" not in name.rstrip("/"):
            _clear_mount_point(stand_in / name, is_folder=source.is_dir())
        mounts.read_only(folder / name, source)


def _empty_setting(name: str, stand_in: Path) -> Path:
    """What is mounted where the user has no such setting, so that no turn can leave one for the next."""
    if name.endswith("/"):
        empty = stand_in.with_name("empty")
        empty.mkdir(exist_ok=True)
        return empty
    is_json = name.endswith(".json")
    empty = stand_in.with_name("empty.json" if is_json else "empty.txt")
    if not empty.exists():
        write_atomically(empty, b"{}\n" if is_json else b"")
    return empty


def _clear_mount_point(path: Path, *, is_folder: bool) -> None:
    """An earlier turn may have left a link there, which would lead the mount elsewhere."""
    if path.is_symlink() or (is_folder and path.is_file()):
        path.unlink(missing_ok=True)
    elif path.is_dir() and not is_folder:
        shutil.rmtree(path)


@contextmanager
def copying_login(files: ProgramFiles, stand_in: Path) -> Iterator[None]:
    """Keep the newer of each pair of files in both places, since a login that one side renews is void on the other."""
    pairs = [(real(files.folder / name), stand_in / name) for name in files.copied]
    for outside, inside in pairs:
        if not outside.exists():  # the owner has logged out
            with suppress(OSError):
                inside.unlink()
    has_ended = threading.Event()

    def copy_all() -> None:
        for outside, inside in pairs:
            with suppress(OSError, ValueError, StorageError):
                _copy_newer(outside, inside)

    def keep_copying() -> None:
        while not has_ended.wait(_COPY_EVERY):
            copy_all()

    copy_all()
    threading.Thread(target=keep_copying, daemon=True).start()
    try:
        yield
    finally:
        has_ended.set()
        copy_all()


def _copy_newer(one: Path, other: Path) -> None:
    older, newer = sorted((one, other), key=_written_at)
    written_at = _written_at(newer)
    if written_at > _written_at(older):
        content = read_bytes(newer, _LARGEST_COPIED, follow_links=False)
        if not content or _written_at(newer) != written_at:
            return  # it is being written just now
        write_atomically(older, content, follow_links=False)
        os.utime(older, ns=(written_at, written_at), follow_symlinks=False)


def _written_at(path: Path) -> int:
    try:
        return path.lstat().st_mtime_ns
    except FileNotFoundError:
        return -1
