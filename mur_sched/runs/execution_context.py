"""From a home's files to the plain values that execution takes."""

import os
from functools import partial

from mur_sched.execution.context import ExecutionContext, HostedRunner
from mur_sched.execution.permissions import PermissionRequests
from mur_sched.runs.context import AgentContext
from mur_sched.runs.known_secrets import token_files
from mur_sched.store.relay_server import serving_records


def execution_context(
    context: AgentContext,
    hosted_runner: HostedRunner | None = None,
    permission_requests: PermissionRequests | None = None,
) -> ExecutionContext:
    folder = context.folder
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in context.withheld and not name.startswith("MUR_")
    }
    return ExecutionContext(
        home=folder.home.path,
        folder=folder.path,
        scripts=folder.home.scripts_path,
        script_state=folder.script_state_path,
        settings=context.profile.settings,
        inherited=inherited,
        variables=context.home_config.variables,
        clock=folder.home.now,
        mask=context.mask.output,
        serving_records=partial(serving_records, folder),
        sandbox_state=folder.home.sandbox_state_path,
        token_files=tuple(token_files(folder.home, context.home_config.config)),
        hosted_runner=hosted_runner,
        stored_keys={name: value for name, value in context.home_config.stored.items() if name not in context.withheld},
        permission_requests=permission_requests,
        default_channels=context.home_config.config.default_channels,
    )
