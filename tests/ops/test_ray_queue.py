"""How a cluster's videos are shared out."""

import pytest

from cluereel.flows.engine.ray_queue import NO_WORKER_S, SILENCE_S, START_UP_S, WorkerReport, WorkQueue
from cluereel.schemas.errors import Paused, UsageError


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def queue(clock):
    queue = WorkQueue(2, clock)
    queue.post([(ticket, f"work {ticket}") for ticket in "abcd"])
    return queue


def draw(queue, worker, ended="", spent=(0.0, 0)):
    drawn = queue.draw(WorkerReport(worker, int(worker[0]), [(ticket, worker) for ticket in ended], spent))
    return "".join(sorted(ticket for ticket, _ in drawn))


def test_a_share_is_kept_for_a_worker_that_is_still_starting_but_not_for_ever(queue, clock):
    assert (draw(queue, "0"), draw(queue, "0")) == ("ab", "")
    clock.now = START_UP_S
    assert draw(queue, "0") == "cd"


def test_a_silent_workers_videos_go_to_another_and_each_ends_once(queue, clock):
    assert (draw(queue, "0"), draw(queue, "1", spent=(0.5, 3))) == ("ab", "cd")
    clock.now = SILENCE_S - 1
    assert draw(queue, "0", ended="ab") == ""
    clock.now = START_UP_S
    assert draw(queue, "0") == "cd"
    draw(queue, "0", ended="c", spent=(1.0, 4))
    draw(queue, "1", ended="cd", spent=(0.5, 3))
    assert queue.post([]) == ([("a", "0"), ("b", "0"), ("c", "0"), ("d", "1")], (1.5, 7))


def test_closing_sends_the_workers_home(queue):
    draw(queue, "1")
    assert queue.close() == [1]
    assert queue.draw(WorkerReport("1", 1, [], (0.0, 0))) is None


def test_a_cluster_without_workers_pauses(queue, clock):
    clock.now = NO_WORKER_S + 1
    with pytest.raises(Paused, match="No Ray worker"):
        queue.post([])


def test_a_wrong_set_up_on_one_worker_stops_the_run(queue):
    queue.give_up(0, "UsageError", "No key.")
    with pytest.raises(UsageError, match="On a Ray worker: No key"):
        queue.post([])


def test_other_trouble_pauses_the_run_once_it_has_met_every_worker(queue):
    queue.give_up(0, "OSError", "No route.")
    assert queue.post([]) == ([], (0, 0))
    queue.give_up(1, "OSError", "No route.")
    with pytest.raises(Paused, match="Every Ray worker"):
        queue.post([])
