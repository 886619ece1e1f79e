"""The list of an agent's entries, and for how long it stays true."""

import os
from contextlib import suppress

from msgspec import Struct

from mur_sched.actions.snapshot import AgentSnapshot
from mur_sched.actions.views import EntryView
from mur_sched.files import version_of
from mur_sched.model.profile import Section
from mur_sched.model.times import MINUTE
from mur_sched.store.home import AgentFolder
from mur_sched.store.machine_zone import machine_zone_version


class KeptList(Struct, frozen=True):
    views: list[EntryView]
    inputs: object
    made_at: float
    true_until: float

    def holds(self, inputs: object, now: float) -> bool:
        return inputs == self.inputs and self.made_at <= now < self.true_until


def inputs_of_list(folder: AgentFolder) -> object:
    """Differs once anything that the list rests on has been written. Take it before making the list."""
    home = folder.home
    signals = []
    with suppress(OSError):
        signals = os.listdir(folder.signals_path)
    with folder.database.read() as queries:
        commits = queries.commit_count()
    paths = (folder.profile_path, folder.database.path, home.scripts_path, home.agents_path)
    return commits, signals, [version_of(path) for path in paths], home.secrets_version(), machine_zone_version()


def list_entries(snapshot: AgentSnapshot, section: Section, inputs: object) -> KeptList:
    """It is true until a slot comes or a pause or an entry ends. Files that entries name are looked for each minute."""
    listed = [written for written in snapshot.profile.written_entries if written.section == section]
    views = [snapshot.entry_view(written) for written in listed]
    instants = [view.next.timestamp() for view in views if view.next]
    for entry in (written.entry for written in listed if written.entry):
        ends = (entry.paused_until, entry.bounds.not_after, entry.trigger.only_slot)
        instants += [end for end in ends if end and end + entry.delay >= int(snapshot.now)]
    end_of_minute = (snapshot.now // MINUTE + 1) * MINUTE
    return KeptList(views, inputs, snapshot.now, min([end_of_minute, *instants]))
