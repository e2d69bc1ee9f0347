"""Faster ways to run a network, with the same answers up to rounding. Skip at first reading.

BLAS shares a matrix product between cores, but NumPy does everything else on one. So it often pays
to hold BLAS to one thread, and share all the work with a `helper` thread of our own: by giving it
half of each batch (`batch_halves`), or half of each large weight matrix (`weight_halves`).
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from nnhelpers.nn.optimizers import Optimizer
from nnhelpers.nn.sequential import Sequential
from nnhelpers.nn.speedups import batch_halves, weight_halves
from nnhelpers.nn.speedups.helper import helper_thread


class Epoch(NamedTuple):
    """What a training loop needs. After the loop, the model has the last batch's gradients."""

    network: Sequential  # shares the model's weights
    update: Callable[[float], None]  # the optimiser's step, given a factor on the learning rate
    inputs: Iterator[np.ndarray]  # a batch at a time


@contextmanager
def for_training(
    model: Sequential, optimizer: Optimizer, X: np.ndarray, batches: list[np.ndarray]
) -> Iterator[Epoch]:
    """`batches` holds the rows of `X` for each step."""
    for layer in model:
        if layer.learned:
            layer.precision()  # it may replace the layer's arrays, so call it before sharing them
    size, step = len(batches[0]), partial(optimizer.step, model)
    inputs = (X.take(rows, axis=0) for rows in batches)
    if batch_halves.is_convolutional(model):
        with helper_thread() as helper:
            network = batch_halves.rearranged(model, size * X[0].size, helper, training=True)
            yield Epoch(network, step, inputs)
    elif large := weight_halves.worth_halving(model, optimizer, len(batches), size):
        with helper_thread() as helper:
            halved = weight_halves.HalvedWeights(model, optimizer, large, helper)
            yield Epoch(halved.network, halved.update, helper.fetch_ahead(X, batches))
    else:
        yield Epoch(model, step, inputs)


@contextmanager
def for_predicting(model: Sequential, batch_numbers: int) -> Iterator[Sequential]:
    """A network with the model's weights, for batches that hold this many numbers."""
    if batch_halves.is_convolutional(model) or batch_halves.suits_dense(model, batch_numbers):
        with helper_thread() as helper:
            yield batch_halves.rearranged(model, batch_numbers, helper, training=False)
    else:
        yield model
