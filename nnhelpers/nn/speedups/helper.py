"""A second thread, which works through a queue of NumPy calls in order."""

import contextvars
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

import numpy as np

from nnhelpers.nn.speedups import blas

T = TypeVar("T")
Job = tuple[Callable[..., Any], tuple, SimpleQueue]  # a function, its arguments, its result


class Helper:
    """A `ThreadPoolExecutor` would do, but its futures add up to a fifth to a small network's step.

    Nobody waits for some of the jobs, so an error in any job is raised by every later wait.
    """

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._held_back: Job | None = None  # from `fetch_ahead`, to follow the next job
        self._error: BaseException | None = None

    def start(self, work: Callable[..., T], *arguments: object) -> Callable[[], T]:
        """Queue `work(*arguments)`, and return a function that waits for its result."""
        result: SimpleQueue[T] = SimpleQueue()
        self._jobs.put((work, arguments, result))
        if self._held_back:
            self._jobs.put(self._held_back)
            self._held_back = None
        return functools.partial(self._wait, result)

    def fetch_ahead(self, X: np.ndarray, batches: list[np.ndarray]) -> Iterator[np.ndarray]:
        """`X[rows]` for each batch. The caller must start a job before asking for the next one.

        The copying goes in the queue behind that job, when this thread would otherwise be idle.
        """
        batch = X.take(batches[0], axis=0)
        fetched: SimpleQueue[np.ndarray] = SimpleQueue()
        for rows in batches[1:]:
            self._held_back = X.take, (rows, 0), fetched
            yield batch
            batch = self._wait(fetched)
        yield batch

    def serve(self) -> None:
        while job := self._jobs.get():
            work, arguments, result = job
            try:
                result.put(work(*arguments))
            except BaseException as error:
                self._error = self._error or error
                result.put(None)

    def stop(self) -> None:
        self._jobs.put(None)

    def raise_any_error(self) -> None:
        if self._error:
            raise self._error

    def _wait(self, result: SimpleQueue[T]) -> T:
        value = result.get()
        self.raise_any_error()
        return value


@contextmanager
def helper_thread() -> Iterator[Helper]:
    """Holds BLAS to one thread meanwhile. On the way out it waits for every job."""
    helper = Helper()
    context = contextvars.copy_context()  # carries np.errstate to the other thread
    # As a daemon it cannot keep Python from exiting, wherever an interrupt lands.
    thread = Thread(target=context.run, args=[helper.serve], daemon=True)
    with blas.held_to_one_thread():
        try:
            thread.start()
            yield helper
        finally:
            helper.stop()
            if thread.is_alive():
                thread.join()
    helper.raise_any_error()
