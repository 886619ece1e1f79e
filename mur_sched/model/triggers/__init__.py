"""When an entry is due. There are two families: triggers that follow the clock, and those that wait for idleness.

Whatever differs from one trigger to another is a method, so timelines and reviews need not ask which they have.
"""

from mur_sched.model.triggers.adjusted import Adjusted, PlainClockTrigger
from mur_sched.model.triggers.idle import Idle

# A run stores a copy of its entry, which is read back by each trigger's tag.
AnyTrigger = PlainClockTrigger | Adjusted | Idle
