"""Every result arrives, though the channel fails half its requests and the runtime is killed again and again.

The full run, of 1,000 results: make faults
"""

from tests.benchmarks.delivery_kills import deliver_under_fire
from tests.support.standins import channels

serve = channels.serve


def test_every_result_arrives_and_every_repeat_has_its_key(shell, serve):
    deliver_under_fire(shell, serve(), results=30, kills=3)
