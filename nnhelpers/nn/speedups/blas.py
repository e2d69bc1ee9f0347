"""Holding BLAS to one thread. The setting is the whole process's, so runs that overlap share it."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from threadpoolctl import LibController, ThreadpoolController

_lock = Lock()
_holds: dict[object, list[int]] = {}  # for each hold in force, the thread counts to go back to


def has_two_threads() -> bool:
    """Whether BLAS has exactly two threads when no run holds it.

    With more, two Python threads would leave cores idle. With one, somebody wants only one used.
    """
    with _lock:
        return set(_usual_threads()) == {2}


@contextmanager
def held_to_one_thread() -> Iterator[None]:
    hold = object()
    try:
        with _lock:
            _holds[hold] = _usual_threads()
            _set_threads([1] * len(_libraries()))
        yield
    finally:
        try:
            _release(hold)
        finally:
            _release(hold)  # in case an interrupt cut the first short


def _release(hold: object) -> None:
    with _lock:
        if list(_holds) == [hold]:
            _set_threads(_holds[hold])
        _holds.pop(hold, None)


def _usual_threads() -> list[int]:
    return next(iter(_holds.values()), None) or [library.num_threads for library in _libraries()]


def _set_threads(counts: list[int]) -> None:
    for library, count in zip(_libraries(), counts):
        library.set_num_threads(count)


@functools.cache
def _libraries() -> list[LibController]:
    """Searching the loaded libraries for BLAS takes milliseconds, so it is done once."""
    return ThreadpoolController().select(user_api="blas").lib_controllers
