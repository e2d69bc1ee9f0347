"""Rules that turn gradients into changes of the parameters. They update arrays in place."""

import math

import numpy as np

from nnhelpers.nn import arguments
from nnhelpers.nn.layer import Layer


class Optimizer:
    """`weight_decay` is the λ of a penalty (λ/2) Σ W²: it adds λW to each weight's gradient."""

    memories = 0  # how many arrays the rule remembers for each parameter

    def __init__(self, lr: float, *, weight_decay: float = 0.0) -> None:
        self.lr = arguments.non_negative("lr", lr)
        self.weight_decay = arguments.non_negative("weight_decay", weight_decay)
        self.reset()

    def reset(self) -> None:
        """Forget all earlier steps."""
        self.steps = 0
        self._model: Layer | None = None
        self._arrays: dict[str, list[np.ndarray]] = {}

    def step(self, model: Layer, lr_factor: float = 1.0) -> None:
        """Move the parameters, using the gradients of the model's last `backward`."""
        self.attach(model)
        lr = self.count_step(lr_factor)
        for name, w, grad, decays in model.parameters():
            if grad is None:
                raise RuntimeError(f"{name} has no gradient yet. Call backward before step.")
            self.move(w, grad, self.arrays_for(name, w), lr, decays)

    def attach(self, model: Layer) -> None:
        """An optimiser with memories serves one model: the first that it meets."""
        if model is not self._model:
            if self._model is not None:
                raise ValueError(
                    f"This {type(self).__name__} remembers the gradients of another model. "
                    "Make a new optimiser for each model, or call its reset()."
                )
            self._model = model if self.memories else None

    def count_step(self, lr_factor: float) -> float:
        """Add one to `steps`, and return the new step's learning rate."""
        self.steps += 1
        return float(self.lr * lr_factor)

    def arrays_for(self, name: str, w: np.ndarray) -> list[np.ndarray]:
        """A parameter's scratch space, then its memories."""
        arrays = self._arrays.get(name)
        if arrays is None or arrays[0].shape != w.shape or arrays[0].dtype != w.dtype:
            arrays = self._arrays[name] = [np.zeros_like(w) for _ in range(1 + self.memories)]
        return arrays

    def move(
        self, w: np.ndarray, grad: np.ndarray, arrays: list[np.ndarray], lr: float, decays: bool
    ) -> None:
        """Update one parameter in place, given its `arrays_for`."""
        scratch, *memory = arrays
        if decays and self.weight_decay:
            np.multiply(w, self.weight_decay, out=scratch)
            grad = np.add(scratch, grad, out=scratch)
        w -= self._change(grad, memory, lr, scratch)
        if self.steps % 100 == 0:
            _flush_to_zero([w, *memory] if decays and self.weight_decay else memory)

    def _change(
        self, grad: np.ndarray, memory: list[np.ndarray], lr: float, out: np.ndarray
    ) -> np.ndarray:
        """What to subtract from the parameter. It is built in `out`, which may be `grad` itself."""
        raise NotImplementedError


class SGD(Optimizer):
    """w ← w - lr·g"""

    def _change(
        self, grad: np.ndarray, memory: list[np.ndarray], lr: float, out: np.ndarray
    ) -> np.ndarray:
        return np.multiply(grad, lr, out=out)


class Momentum(Optimizer):
    """v ← βv + (1 - β)g, then w ← w - lr·v

    It stores the sum v / (1 - β), which saves a pass over the weights. PyTorch does too, but
    leaves the factor out of the step: its learning rate is ours times 1 - β.
    """

    memories = 1

    def __init__(self, lr: float, beta: float = 0.9, *, weight_decay: float = 0.0) -> None:
        super().__init__(lr, weight_decay=weight_decay)
        self.beta = arguments.non_negative("beta", beta, below=1)

    def _change(
        self, grad: np.ndarray, memory: list[np.ndarray], lr: float, out: np.ndarray
    ) -> np.ndarray:
        (total,) = memory
        total *= self.beta
        total += grad
        return np.multiply(total, lr * (1 - self.beta), out=out)


class Adam(Optimizer):
    """m ← β₁m + (1 - β₁)g and v ← β₂v + (1 - β₂)g², then w ← w - lr·m̂ / (√v̂ + eps)

    At step t, m̂ = m / (1 - β₁ᵗ) and v̂ = v / (1 - β₂ᵗ). Like `Momentum` it stores sums, not
    averages, so that every constant factor falls on a single number instead of on an array.
    """

    memories = 2

    def __init__(
        self,
        lr: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        *,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(lr, weight_decay=weight_decay)
        self.beta1 = arguments.non_negative("beta1", beta1, below=1)
        self.beta2 = arguments.non_negative("beta2", beta2, below=1)
        self.eps = arguments.non_negative("eps", eps)

    def _change(
        self, grad: np.ndarray, memory: list[np.ndarray], lr: float, out: np.ndarray
    ) -> np.ndarray:
        total, total_squares = memory
        total *= self.beta1
        total += grad
        total_squares *= self.beta2
        total_squares += np.square(grad, out=out)
        # m̂ = to_mean · total, and √v̂ = to_rms · √total_squares
        to_mean = (1 - self.beta1) / (1 - self.beta1**self.steps)
        to_rms = math.sqrt((1 - self.beta2) / (1 - self.beta2**self.steps))
        np.sqrt(total_squares, out=out)
        out += self.eps / to_rms
        np.divide(total, out, out=out)
        out *= lr * to_mean / to_rms
        return out


def _flush_to_zero(arrays: list[np.ndarray]) -> None:
    """Zero the entries that are about to become subnormal, and too small to matter already.

    Whatever a dead unit or a blank pixel leaves in an array shrinks at every step. Below about
    1e-38 float32 becomes subnormal, and many processors then slow down many times over.
    """
    for array in arrays:
        array *= np.abs(array) > 1e-25
