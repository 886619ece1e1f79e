"""The places of this machine that a sandbox treats specially."""

import os
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

# These name sockets, or folders of them. Naming one must not bring it into the sandbox.
SOCKET_VARIABLES = ("SSH_AUTH_SOCK", "TMUX", "TMUX_TMPDIR", "DBUS_SESSION_BUS_ADDRESS", "DOCKER_HOST", "CONTAINER_HOST")

# What a shell or a desktop runs by itself, under the user's own folder.
_START_UP_FILES = (
    *(".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases"),
    *(".zshenv", ".zshrc", ".zprofile", ".zlogin", ".xprofile", ".tmux.conf", ".gitconfig", ".claude.json"),
    *(".config/fish", ".config/systemd", ".config/autostart", ".local/bin", ".local/share/systemd", ".ssh", "bin"),
)
# What a client or git runs by itself, in a project's folder.
_IN_A_PROJECT_IF_THERE = (".claude", ".codex", ".gemini", ".git/hooks", ".git/config")
_IN_A_PROJECT = (
    *(".mcp.json", ".claude/settings.json", ".claude/settings.local.json"),
    *(".codex/config.toml", ".codex/hooks.json", ".gemini/settings.json"),
)
_MOST_LINKS = 40


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def temporary_folders(env: Mapping[str, str]) -> set[Path]:
    """Those that the sandbox has empty ones of. Other programs keep their sockets and scratch files there."""
    named = ["/tmp", tempfile.gettempdir(), env.get("XDG_RUNTIME_DIR"), f"/run/user/{os.getuid()}"]
    folders = {real(folder) for folder in named if folder and os.path.isdir(folder)}
    return {folder for folder in folders if not real(Path.home()).is_relative_to(folder) or folder == real("/tmp")}


def control_sockets(env: Mapping[str, str]) -> set[Path]:
    """Those of tmux, screen, container engines and service managers, which run commands outside the sandbox."""
    user = os.getuid()
    run = env.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
    named = [
        *(f"{folder}/tmux-{user}" for folder in ("/tmp", env.get("TMUX_TMPDIR") or "/tmp", run)),
        env.get("TMUX", "").partition(",")[0],
        *(f"{run}/{name}" for name in ("bus", "systemd", "docker.sock", "podman")),
        *(f"/run/{name}" for name in ("screen", "docker.sock", "docker", "containerd", "podman", "dbus")),
        "/run/systemd/private",
        *(str(Path.home() / ".docker" / name) for name in ("run", "desktop")),
        *(env.get(name, "").removeprefix("unix://") for name in ("DOCKER_HOST", "CONTAINER_HOST")),
        env.get("DBUS_SESSION_BUS_ADDRESS", "").removeprefix("unix:path=").partition(",")[0],
    ]
    return {real(path) for path in named if os.path.isabs(path) and os.path.exists(path)}


def installation() -> set[Path]:
    """The code that the runtime and the owner's commands will load next."""
    package = Path(__file__).parents[2]
    places: list[str | Path] = [sys.prefix, sys.base_prefix, package, package.parent, sysconfig.get_path("purelib")]
    if site.ENABLE_USER_SITE and site.USER_SITE:
        places.append(site.USER_SITE)
    return {path for path in map(real, places) if path.is_dir() and path != path.parent}


def users_settings() -> list[Path]:
    """The dot files and dot folders of the user's own folder, and the start-up files that could be made there."""
    return [*Path.home().glob(".*"), *(Path.home() / name for name in _START_UP_FILES)]


def projects_settings(folder: Path) -> list[Path]:
    existing = [folder / name for name in _IN_A_PROJECT_IF_THERE if (folder / name).exists()]
    return [*existing, *(folder / name for name in _IN_A_PROJECT)]


def link_targets(link: Path) -> Iterator[Path]:
    """Each step from a symlink to its file, since any of them could be pointed elsewhere."""
    for _ in range(_MOST_LINKS):
        if not link.is_symlink():
            return
        target = link.parent / link.readlink()
        link = real(target.parent) / target.name
        yield link
