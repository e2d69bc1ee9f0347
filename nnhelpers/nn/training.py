"""The training loop. `_Run.step` is the heart of it; the rest keeps watch and keeps records."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nnhelpers.nn import arguments, speedups, storage
from nnhelpers.nn.batchnorm import BatchNorm
from nnhelpers.nn.history import History
from nnhelpers.nn.losses import Loss
from nnhelpers.nn.optimizers import Optimizer
from nnhelpers.nn.progress import ProgressBar
from nnhelpers.nn.schedules import Schedule
from nnhelpers.nn.sequential import Sequential

Dataset = tuple[np.ndarray, np.ndarray]
RUNAWAY = 1e6  # a loss this many times the first epoch's has diverged, though still finite


class Diverged(FloatingPointError):
    """Training blew up. `history` holds the run as far as it got."""

    history: History


def fit(
    model: Sequential,
    X: ArrayLike,
    y: ArrayLike,
    *,
    loss: Loss,
    optimizer: Optimizer,
    epochs: int,
    rng: np.random.Generator,
    batch_size: int | None = 128,
    schedule: Schedule | None = None,
    validation: tuple[ArrayLike, ArrayLike] | None = None,
    patience: int | None = None,
    after_epoch: Callable[[History], object] | None = None,
    progress: bool = True,
) -> History:
    """Train `model` in place on minibatches, reshuffled each epoch. Call it again to carry on.

    batch_size    None takes all of `X` in every step
    schedule      scales the learning rate over this call, as in `schedule=nn.one_cycle`
    validation    `(X, y)` to score after each epoch
    patience      stop once this many epochs in a row fail to lower the validation loss;
                  either way, the model ends with the weights of its best epoch
    after_epoch   called with the history so far

    If interrupted, the model keeps what it has learnt. If the loss blows up, the model goes back
    to the weights that it came with, and `Diverged` is raised.
    """
    _check_kinds(model, loss, optimizer)
    epochs = arguments.whole_number("epochs", epochs)
    data = _dataset(model, loss, X, y)
    held_out = None if validation is None else _validation_set(model, loss, validation)
    if patience is not None:
        patience = arguments.whole_number("patience", patience)
        if held_out is None:
            raise ValueError("patience watches the validation loss. Pass validation=(X, y) too.")
    batches = _batches(model, len(data[0]), batch_size)
    rng = arguments.generator(rng)

    history, bar = History(), ProgressBar(progress)
    run = _Run(model, loss, optimizer, schedule, epochs, batches, history, bar)
    start = best = storage.snapshot(model)
    try:
        for epoch in range(epochs):
            with np.errstate(all="ignore"):  # overflow is reported once, in words, as `Diverged`
                run.train_epoch(data, rng)
                if held_out is not None:
                    run.validate(held_out)
            if after_epoch is not None:
                after_epoch(history)
            if patience is not None and (best_epoch := history.best_epoch) is not None:
                if best_epoch == epoch:
                    best = storage.snapshot(model)
                elif epoch - best_epoch >= patience:
                    history.stopped_early = True
                    break
        run.check_weights()
    except BaseException as error:
        if isinstance(error, Diverged):
            storage.restore(model, start)
            optimizer.reset()
        bar.close(f"stopped after {history.epochs} of {epochs} epochs")
        raise
    finally:
        history.seconds = bar.seconds

    outcome = history.describe()
    if patience is not None and (best_epoch := history.best_epoch) is not None:
        storage.restore(model, best)
        outcome = f"kept epoch {best_epoch + 1}, {history.describe(best_epoch)}"
    bar.close(f"{history.epochs}/{epochs} epochs in {history.seconds:.1f} s: {outcome}")
    return history


@dataclass
class _Run:
    model: Sequential
    loss: Loss
    optimizer: Optimizer
    schedule: Schedule | None
    epochs: int
    batches: list[slice]
    history: History
    bar: ProgressBar

    def step(self, epoch: speedups.Epoch, X: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
        # Taken at the middle of the step, so that a schedule that starts or ends at 0 wastes none.
        done = (len(self.history.batch_loss) + 0.5) / (self.epochs * len(self.batches))
        out = epoch.network.forward(X, training=True)
        value, dout = self.loss.evaluate(out, y)
        if not math.isfinite(value):
            raise self._diverged(f"the loss became {value}")
        epoch.network.backward_parameters(dout)
        epoch.update(self.schedule(done) if self.schedule else 1.0)

        self.history.batch_loss.append(value)
        if self.bar.due():
            figures = self.history.describe() or f"loss {value:.4g}"
            self.bar.draw(done, f"epoch {self.history.epochs + 1}/{self.epochs}: {figures}")
        return value, out

    def train_epoch(self, data: Dataset, rng: np.random.Generator) -> None:
        X, y = data
        order = rng.permutation(len(X)) if len(self.batches) > 1 else np.arange(len(X))
        y = y[order]
        total, outputs = 0.0, []
        rows = [order[batch] for batch in self.batches]
        with speedups.for_training(self.model, self.optimizer, X, rows) as epoch:
            for batch, inputs in zip(self.batches, epoch.inputs):
                value, out = self.step(epoch, inputs, y[batch])
                total += value * len(out)
                if self.loss.classifies:
                    outputs.append(out)
        self.history.loss.append(total / len(X))
        if self.loss.classifies:
            self.history.accuracy.append(self.loss.accuracy(np.concatenate(outputs), y))
        if self.history.loss[-1] > RUNAWAY * (1 + self.history.loss[0]):
            raise self._diverged(f"the loss grew to {self.history.loss[-1]:.2g}")

    def validate(self, data: Dataset) -> None:
        X, y = data
        out = self.model.predict(X)
        value, _ = self.loss.evaluate(out, y)
        self.history.val_loss.append(value)
        if self.loss.classifies:
            self.history.val_accuracy.append(self.loss.accuracy(out, y))
        if not math.isfinite(value):
            raise self._diverged(f"the validation loss became {value}")

    def check_weights(self) -> None:
        """No loss is computed after the last step, so nothing else would notice it blowing up."""
        for name, array in self.model.state().items():
            if not np.isfinite(array).all():
                raise self._diverged(f"{name} overflowed")

    def _diverged(self, symptom: str) -> Diverged:
        error = Diverged(
            f"Training diverged: {symptom} after {len(self.history.batch_loss)} steps. Try a "
            f"learning rate below lr={self.optimizer.lr:g}, smaller starting weights, or data "
            "scaled to about ±1. The model is back to the weights that it had before this call."
        )
        error.history = self.history
        return error


def _batches(model: Sequential, n: int, batch_size: int | None) -> list[slice]:
    size = n if batch_size is None else arguments.whole_number("batch_size", batch_size)
    starts = list(range(0, n, size))
    if n > size and n % size == 1 and any(isinstance(layer, BatchNorm) for layer in model):
        starts.pop()  # one example has no variance, so it joins the batch before
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], n])]


def _dataset(model: Sequential, loss: Loss, X: ArrayLike, y: ArrayLike) -> Dataset:
    """Find every fault in the data now, before any weight has changed."""
    X, y = arguments.examples("X", X), arguments.examples("y", y)
    if len(X) != len(y):
        raise ValueError(f"X has {len(X)} examples but y has {len(y)}. Examples go on axis 0.")
    out = model.activations(X[:1])[-1]
    return np.ascontiguousarray(X), loss.targets(y, (len(X), *out.shape[1:]), out.dtype)


def _validation_set(
    model: Sequential, loss: Loss, validation: tuple[ArrayLike, ArrayLike]
) -> Dataset:
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise TypeError("validation must be a pair: validation=(X_val, y_val).")
    try:
        return _dataset(model, loss, *validation)
    except ValueError as error:
        raise ValueError(f"In validation: {error}") from None


def _check_kinds(model: object, loss: object, optimizer: object) -> None:
    for name, value, kind, example in [
        ("model", model, Sequential, "nn.Sequential(nn.Dense(2, 1, rng=rng))"),
        ("loss", loss, Loss, "nn.CrossEntropy()"),
        ("optimizer", optimizer, Optimizer, "nn.SGD(lr=0.1)"),
    ]:
        if not isinstance(value, kind):
            raise TypeError(f"{name} must be something like {example}, not {value!r}.")
