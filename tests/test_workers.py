import os

import pytest

from entrain_core.errors import InputError
from entrain_core.workers import Workers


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
