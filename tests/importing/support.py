"""Files of other schedulers, and the times at which their imported jobs fire."""

import json
from datetime import UTC


def firings(agent, count=3):
    """In UTC, to the second, earliest first. `count` is for each entry."""
    return [each.at.astimezone(UTC).isoformat()[:19].removesuffix(":00") for each in agent.forecast(count)]


def accepted(agent, content, **options):
    return agent.import_content(
        content if isinstance(content, str | bytes) else json.dumps(content), accept=True, **options
    )


def states(report):
    return [job.state for job in report.jobs]


def calendar(*components):
    return "\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", *components, "END:VCALENDAR", ""])


def event(*lines, kind="VEVENT", uid="one", summary="Stand-up"):
    return "\n".join([f"BEGIN:{kind}", f"UID:{uid}", f"SUMMARY:{summary}", *lines, f"END:{kind}"])


def alarm(trigger, *lines):
    return "\n".join(["BEGIN:VALARM", "ACTION:DISPLAY", f"TRIGGER{trigger}", *lines, "END:VALARM"])
