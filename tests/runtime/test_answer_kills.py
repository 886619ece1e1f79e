"""Each answer counts once, though the runtime is killed at random. The full run, of 200 answers: make faults"""

from tests.benchmarks.answer_kills import answer_under_fire
from tests.support import ntfy_server
from tests.support.standins import channels
from tests.support.standins.telegram import Telegram

serve, ntfy = channels.serve, ntfy_server.ntfy


def test_each_answer_counts_once(shell, serve, ntfy):
    telegram = serve(Telegram)
    telegram.throttle_seconds = 0

    answer_under_fire(shell, telegram, ntfy(), count=16, kills=3)
