"""From a home's files to the plain values that execution takes."""

import os

from mur_sched.execution.workplace import HostedRunner, Workplace
from mur_sched.runs.context import Context


def workplace(context: Context, hosted_runner: HostedRunner | None = None) -> Workplace:
    folder = context.folder
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in context.withheld and not name.startswith("MUR_")
    }
    return Workplace(
        home=folder.home.path,
        folder=folder.path,
        scripts=folder.home.scripts_path,
        script_state=folder.script_state_path,
        settings=context.profile.settings,
        inherited=inherited,
        variables=context.secrets.variables,
        clock=folder.home.now,
        mask=context.mask,
        hosted_runner=hosted_runner,
        default_channels=context.secrets.config.default_channels,
    )
