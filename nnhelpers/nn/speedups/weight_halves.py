"""Training a dense network on two cores, each of which keeps half of every large `W`.

Left to BLAS, both cores compute `dW`, one core updates `W`, and both read `W` again, so at every
step the weights travel between their caches. Here the same core multiplies by some rows of `W`,
finds their gradient and updates them. Only outputs travel, which are far smaller:

    X @ W  =  X[:, :cut] @ W[:cut]  +  X[:, cut:] @ W[cut:]

A thread that waits falls asleep, and is slow to wake. So the main thread waits only for results
that it needs. The helper works in order, so its update ends before its next forward pass begins.
"""

import numpy as np
from numpy.typing import ArrayLike

from nnhelpers.nn.dense import Dense
from nnhelpers.nn.layer import Layer
from nnhelpers.nn.optimizers import SGD, Adam, Momentum, Optimizer
from nnhelpers.nn.sequential import Sequential
from nnhelpers.nn.speedups import blas
from nnhelpers.nn.speedups.batch_halves import LIBRARY_LAYERS
from nnhelpers.nn.speedups.helper import Helper

FEWEST_STEPS = 10  # in an epoch, to pay for starting a thread
LARGEST_BATCH = 512  # beyond this the products are nearly all the work, and BLAS shares those well
FEWEST_INPUTS = 64  # to a layer, to pay for adding up two outputs
LEAST_WORK = 12_000_000  # a layer's weights times examples, to pay for waking the helper
UPDATE_AS_EXAMPLES = 50  # updating a weight takes as long as using it on this many examples
LEAST_SHARE = 0.85  # of all parameters in the halved layers, because the rest get only one core
MAIN_SHARE = 0.53  # of the rows, because the helper has to wake up first
ROWS_AT_ONCE = 8  # BLAS works in blocks, and slows down on what is left over


def worth_halving(model: Sequential, optimizer: Optimizer, steps: int, size: int) -> list[Dense]:
    """The layers to halve for `steps` batches of this size: none, unless it is safe and faster."""
    if (
        steps < FEWEST_STEPS
        or size > LARGEST_BATCH
        or not blas.has_two_threads()
        # A subclass might change weights, inputs or gradients while the helper is reading them.
        or type(model) is not Sequential
        or type(optimizer) not in (SGD, Momentum, Adam)
        or any(type(layer) not in LIBRARY_LAYERS for layer in model)
    ):
        return []
    arrays = [parameter.value for parameter in model.parameters()]
    large = [
        layer
        for layer in model
        if type(layer) is Dense
        and layer.learned == Dense.learned
        and len(layer.W) >= FEWEST_INPUTS
        and layer.W.size * (size + UPDATE_AS_EXAMPLES) >= LEAST_WORK
        # Weights that two layers share would be updated by both threads at once.
        and sum(np.may_share_memory(layer.W, array) for array in arrays) == 1
    ]
    share = sum(layer.W.size for layer in large) / max(1, sum(array.size for array in arrays))
    return large if share >= LEAST_SHARE else []


class HalvedWeights:
    """The model with its `large` layers in halves, and the optimiser's step to match."""

    def __init__(
        self, model: Sequential, optimizer: Optimizer, large: list[Dense], helper: Helper
    ) -> None:
        optimizer.attach(model)
        self._optimizer, self._helper = optimizer, helper
        stages = list(model)
        for layer in large:
            index = model.layers.index(layer)
            arrays = optimizer.arrays_for(f"{index}.W", layer.W)
            stages[index] = DenseInHalves(layer, arrays, helper)
        self._halved = [stage for stage in stages if isinstance(stage, DenseInHalves)]
        self.network = Sequential(*stages)
        # Every other parameter, listed once instead of at each step.
        self._others = [
            (stage, "d" + name, value, optimizer.arrays_for(key, value), decays)
            for index, stage in enumerate(stages)
            for name, (key, value, _, decays) in zip(stage.learned, stage.parameters(f"{index}."))
        ]

    def update(self, lr_factor: float) -> None:
        lr = self._optimizer.count_step(lr_factor)
        for halves in self._halved:
            self._helper.start(halves.bottom.learn, halves.X, halves.dout, self._optimizer, lr)
        for halves in self._halved:
            halves.top.learn(halves.X, halves.dout, self._optimizer, lr)
        for stage, gradient, value, arrays, decays in self._others:
            self._optimizer.move(value, getattr(stage, gradient), arrays, lr, decays)


class DenseInHalves(Layer):
    """To the optimiser it has only a bias. Each half of `W` finds its gradient as it learns."""

    learned = ("b",)

    def __init__(self, layer: Dense, arrays: list[np.ndarray], helper: Helper) -> None:
        cut = ROWS_AT_ONCE * round(MAIN_SHARE * len(layer.W) / ROWS_AT_ONCE)
        layer.dW = np.zeros_like(layer.W)  # new for each epoch, and overwritten at each step
        self.top = _Half(layer, arrays, slice(cut))
        self.bottom = _Half(layer, arrays, slice(cut, None))
        self.b, self._dtype, self._layer, self._helper = layer.b, layer.W.dtype, layer, helper

    def forward(self, X: ArrayLike, training: bool = False) -> np.ndarray:
        self.X = np.asarray(X, self._dtype)
        from_bottom = self._helper.start(np.matmul, self.X[:, self.bottom.rows], self.bottom.W)
        out = self.X[:, self.top.rows] @ self.top.W
        out += self.b
        out += from_bottom()
        return out

    def backward(self, dout: ArrayLike) -> np.ndarray:
        self.backward_parameters(dout)
        top, bottom, dX = self.top, self.bottom, np.empty(self.X.shape, self._dtype)
        bottom_done = self._helper.start(np.matmul, self.dout, bottom.W.T, dX[:, bottom.rows])
        np.matmul(self.dout, top.W.T, dX[:, top.rows])
        bottom_done()
        return dX

    def backward_parameters(self, dout: ArrayLike) -> None:
        self.dout = np.asarray(dout, self._dtype)
        self.db = self._layer.db = self.dout.sum(axis=0)


class _Half:
    """Some rows of a layer's `W`, with the same rows of what the optimiser keeps for it."""

    def __init__(self, layer: Dense, arrays: list[np.ndarray], rows: slice) -> None:
        self.rows, self.W, self.dW = rows, layer.W[rows], layer.dW[rows]
        self._arrays = [array[rows] for array in arrays]

    def learn(self, X: np.ndarray, dout: np.ndarray, optimizer: Optimizer, lr: float) -> None:
        np.matmul(X[:, self.rows].T, dout, self.dW)
        optimizer.move(self.W, self.dW, self._arrays, lr, decays=True)
