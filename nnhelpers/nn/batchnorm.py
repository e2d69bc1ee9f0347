"""Batch normalisation: standardise each feature over the batch, then scale and shift it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from nnhelpers.nn import arguments
from nnhelpers.nn.layer import Layer


class BatchNorm(Layer):
    """gamma (X - mean) / √(var + eps) + beta, per column of `(N, D)` or channel of `(N, C, H, W)`.

    Training uses the batch's own mean and biased variance, and keeps running averages of them
    in which `momentum` weights the new value. Evaluation uses those averages.
    """

    learned = ("gamma", "beta")
    tracked = ("running_mean", "running_var")
    # `speedups` gives a layer half of a batch, and replaces this to add in the other half's sums.
    over_whole_batch: Callable[..., tuple] = staticmethod(lambda *sums: sums)

    def __init__(
        self,
        features: int,
        *,
        momentum: float = 0.1,
        eps: float = 1e-5,
        dtype: DTypeLike = np.float32,
    ) -> None:
        features = arguments.whole_number("features", features)
        self.momentum = 1.0 if momentum == 1 else arguments.non_negative("momentum", momentum, 1)
        self.eps = arguments.non_negative("eps", eps)
        self.gamma, self.beta = np.ones(features), np.zeros(features)
        self.running_mean, self.running_var = np.zeros(features), np.ones(features)
        self.astype(dtype)

    def _forward(self, X: np.ndarray, training: bool) -> np.ndarray:
        self._check(X)
        if training:
            centred, var = self._centre_on_batch(X)
        else:
            centred, var = X - _spread(self.running_mean, X), self.running_var
        self._centred, self._std, self._training = centred, np.sqrt(var + self.eps), training
        out = centred * _spread(self.gamma / self._std, X)
        out += _spread(self.beta, X)
        return out

    def _centre_on_batch(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`X` less its mean, and its variance. The running averages move towards both."""
        self._count, total = self.over_whole_batch(X.size // len(self.gamma), _sum(X))
        if self._count < 2:
            raise ValueError(f"{self} cannot standardise one example. Use a batch of 2 or more.")
        mean = total / self._count
        centred = X - _spread(mean, X)
        (squares,) = self.over_whole_batch(_sum_of_products(centred, centred))
        var = squares / self._count
        self.running_mean += self.momentum * (mean - self.running_mean)
        self.running_var += self.momentum * (var - self.running_var)
        return centred, var

    def _parameter_gradients(self, dout: np.ndarray) -> None:
        self.dgamma = _sum_of_products(dout, self._centred) / self._std
        self.dbeta = _sum(dout)

    def _backward(self, dout: np.ndarray) -> np.ndarray:
        scale = _spread(self.gamma / self._std, dout)
        if not self._training:
            return dout * scale
        dgamma, dbeta = self.over_whole_batch(self.dgamma, self.dbeta)
        # Each entry also reaches the loss through the batch's variance, and through its mean.
        dX = self._centred * _spread(-dgamma / (self._count * self._std), dout)
        dX -= _spread(dbeta / self._count, dout)
        dX += dout
        dX *= scale
        return dX

    def _check(self, X: np.ndarray) -> None:
        features = len(self.gamma)
        if X.ndim not in (2, 4) or X.shape[1] != features:
            raise ValueError(
                f"{self} needs input of shape (N, {features}) or (N, {features}, H, W), but got "
                f"{X.shape}. Give it the number of outputs or filters of the layer before."
            )

    def __repr__(self) -> str:
        return f"BatchNorm({len(self.gamma)})"


def _spread(per_feature: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Line up one number for each feature with axis 1 of `X`."""
    return per_feature if X.ndim == 2 else per_feature[:, None, None]


def _sum(X: np.ndarray) -> np.ndarray:
    return np.einsum("nc->c" if X.ndim == 2 else "nchw->c", X)


def _sum_of_products(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """`_sum(A * B)`, without building `A * B`."""
    return np.einsum("nc,nc->c" if A.ndim == 2 else "nchw,nchw->c", A, B)
