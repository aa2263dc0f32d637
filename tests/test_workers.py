import os
import time
from threading import Lock

import pytest

from entrain_core.errors import InputError
from entrain_core.workers import Workers, holding, spread


def refuse():
    raise InputError("Bad file", "Mend it.")


def test_every_task_is_done_once():
    assert dict(Workers(2).map(pow, [(n, 2) for n in range(50)])) == {n: n**2 for n in range(50)}


def test_a_workers_error_arrives_and_the_next_job_works():
    with pytest.raises(InputError, match=r"Bad file\. Mend it"):
        list(Workers(2).map(refuse, [()] * 2))
    assert dict(Workers(2).map(abs, [(-1,), (-2,)])) == {0: 1, 1: 2}


def test_a_workers_death_is_a_message():
    with pytest.raises(InputError, match="--jobs 1"):
        list(Workers(2).map(os._exit, [(1,)] * 2))


def test_calls_take_turns_while_they_wait_for_their_tasks():
    events, shared = [], Lock()

    def call(name, lock):
        def run():
            with holding(lock):
                events.append(f"{name} starts")
                assert os.getpid() not in spread(os.getpid, [()] * 2)
                events.append(f"{name} ends")

        return run

    Workers(2).interleave([call("a", shared), call("b", shared), lambda: events.append("c")])
    assert events[0] == "a starts" and "c" in events
    assert [each for each in events if each != "c"] == ["a starts", "a ends", "b starts", "b ends"]
    assert spread(os.getpid, [()] * 2) == [os.getpid()] * 2


@pytest.mark.parametrize("failing", [refuse, lambda: spread(refuse, [()] * 2)])
def test_an_error_in_one_call_ends_the_others(failing):
    ended = []
    with pytest.raises(InputError, match="Bad file"):
        Workers(2).interleave([lambda: ended.append(spread(time.sleep, [(0.2,)] * 500)), failing])
    assert not ended
