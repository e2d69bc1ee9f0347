"""Running a network on two cores, each of which takes half of the batch.

This suits convolutions, whose matrix products are too thin for BLAS to share well and have much
copying and comparing around them. It suits dense layers only in prediction: in training, their
large weights and gradients would travel between the cores at every step.
"""

import copy
import itertools
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from nnhelpers.nn.activations import ReLU, Sigmoid, Tanh
from nnhelpers.nn.batchnorm import BatchNorm
from nnhelpers.nn.convolution import Conv2d
from nnhelpers.nn.dense import Dense, Flatten
from nnhelpers.nn.dropout import Dropout
from nnhelpers.nn.layer import Layer
from nnhelpers.nn.pooling import MaxPool2d
from nnhelpers.nn.sequential import Sequential
from nnhelpers.nn.speedups import blas
from nnhelpers.nn.speedups.helper import Helper

T = TypeVar("T")

# Exactly these types: a subclass might mix examples in its own way, or draw random numbers.
SPLIT_IN_TRAINING = (Conv2d, MaxPool2d, BatchNorm, ReLU, Sigmoid, Tanh, Flatten)
LIBRARY_LAYERS = (*SPLIT_IN_TRAINING, Dense, Dropout)
WORTH_SPLITTING = 50_000  # numbers in a batch; below this, waking a thread costs more than it saves


def is_convolutional(model: Sequential) -> bool:
    # A subclass of Sequential might not run its layers one after another.
    return type(model) is Sequential and Conv2d in map(type, model)


def suits_dense(model: Sequential, batch_numbers: int) -> bool:
    """Whether to predict in halves without convolutions.

    It also leaves BLAS's threads asleep. Once woken by a validation pass, they would spin for a
    while, and take a core from the next epoch's helper.
    """
    return (
        batch_numbers >= WORTH_SPLITTING
        and all(type(layer) in LIBRARY_LAYERS for layer in model)
        and blas.has_two_threads()
    )


def rearranged(model: Sequential, batch_numbers: int, helper: Helper, training: bool) -> Sequential:
    """A network that shares the model's weights, and leaves its gradients in the model."""
    kinds = SPLIT_IN_TRAINING if training else LIBRARY_LAYERS
    layers = pool_before_relu(model.layers)
    stages: list[Layer] = []
    for splittable, group in itertools.groupby(layers, lambda layer: type(layer) in kinds):
        run = list(group)
        multiplies = any(type(layer) in (Conv2d, Dense) for layer in run)
        if splittable and multiplies and batch_numbers >= WORTH_SPLITTING:
            run = [InHalves(run, helper)]
        stages += run
    return Sequential(*stages)


def pool_before_relu(layers: list[Layer]) -> list[Layer]:
    """Both take a maximum, so their order changes nothing, but pooling leaves ReLU less to do."""
    layers = list(layers)
    for i in range(len(layers) - 1):
        if type(layers[i]) is ReLU and type(layers[i + 1]) is MaxPool2d:
            layers[i], layers[i + 1] = layers[i + 1], layers[i]
    return layers


class InHalves(Layer):
    """Runs some layers on both halves of a batch at once.

    Always two parts, however many cores there are, so that rounding does not depend on that.
    """

    learned = Conv2d.learned  # tells Sequential that there are gradients to find in here

    def __init__(self, layers: list[Layer], helper: Helper) -> None:
        self._layers, self._helper = layers, helper
        self._halves = [Sequential(*map(copy.copy, layers)) for _ in range(2)]
        self._inboxes: list[SimpleQueue[tuple | BaseException]] = [SimpleQueue(), SimpleQueue()]
        for first, second in zip(*self._halves):
            if isinstance(first, BatchNorm) and isinstance(second, BatchNorm):
                first.over_whole_batch = partial(_swap_and_add, *self._inboxes)
                second.over_whole_batch = partial(_swap_and_add, *reversed(self._inboxes))
                for name in second.tracked:  # only one half may update the model's own
                    setattr(second, name, getattr(second, name).copy())

    def forward(self, X: ArrayLike, training: bool = False) -> np.ndarray:
        return np.concatenate(self._on_halves(partial(Sequential.forward, training=training), X))

    def backward(self, dout: ArrayLike) -> np.ndarray:
        dX = self._on_halves(Sequential.backward, dout)
        self._add_gradients()
        return np.concatenate(dX)

    def backward_parameters(self, dout: ArrayLike) -> None:
        self._on_halves(Sequential.backward_parameters, dout)
        self._add_gradients()

    def _on_halves(self, work: Callable[[Sequential, np.ndarray], T], batch: ArrayLike) -> list[T]:
        batch = np.asarray(batch)
        middle = len(batch) // 2

        def both() -> list[T]:
            first, second = self._halves
            from_second = self._helper.start(self._telling_of_errors, work, second, batch[middle:])
            return [work(first, batch[:middle]), from_second()]

        return self._telling_of_errors(both)

    def _telling_of_errors(self, work: Callable[..., T], *arguments: object) -> T:
        """A half that stops must not leave the other waiting for its sums for ever."""
        try:
            return work(*arguments)
        except BaseException as error:
            for inbox in self._inboxes:
                inbox.put(error)
            raise

    def _add_gradients(self) -> None:
        for layer, first, second in zip(self._layers, *self._halves):
            for name in layer.learned:
                setattr(layer, "d" + name, getattr(first, "d" + name) + getattr(second, "d" + name))


def _swap_and_add(inbox: SimpleQueue, outbox: SimpleQueue, *sums: Any) -> tuple:
    """Both halves call this at the same point, and both get the sums over the whole batch."""
    outbox.put(sums)
    others = inbox.get()
    if isinstance(others, BaseException):
        raise others
    return tuple(ours + theirs for ours, theirs in zip(sums, others))
