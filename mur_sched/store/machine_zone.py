"""This machine's time zone, which a profile without one follows."""

import os
import time
import warnings
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from mur_sched.errors import SchedError
from mur_sched.files import Version, version_of
from mur_sched.model.times import parse_zone


def machine_zone() -> str:
    return _zone_for(os.environ.get("TZ", ""), machine_zone_version())


def machine_zone_version() -> Version:
    """Differs when the machine has been given another zone."""
    return version_of(_zone_file(os.environ.get("TZ", "")))


def _zone_file(variable: str) -> str:
    return variable.lstrip(":") or "/etc/localtime"


@lru_cache(maxsize=1)
def _zone_for(variable: str, version: Version) -> str:
    try:
        if variable and not variable.lstrip(":").startswith("/"):
            return parse_zone("UTC" if variable in ("UTC0", "GMT0") else variable.lstrip(":"))
        import tzlocal

        # Both the C library and tzlocal remember the zone that they first saw.
        time.tzset()
        with warnings.catch_warnings(action="ignore"):
            tzlocal.reload_localzone()
        name = parse_zone(tzlocal.get_localzone_name() or "UTC")
        # tzlocal goes by names, which a file copied over /etc/localtime leaves as they were.
        with suppress(FileNotFoundError), open(_zone_file(variable), "rb") as file:
            local = datetime.now(ZoneInfo.from_file(file))
            if local.utcoffset() != local.astimezone(ZoneInfo(name)).utcoffset():
                raise ValueError(f"It is named {name}, but its clock shows {local:%z}.")
        return name
    except (ValueError, LookupError, OSError) as error:
        raise SchedError(
            f"This machine's time zone cannot be read (TZ={variable}): {error}",
            "Set TZ to an IANA name, or `scheduler.timezone` in the profile.",
        ) from None
