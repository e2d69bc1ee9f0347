"""Sharing the work between two threads changes nothing that a plain loop would give."""

import copy
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from threadpoolctl import threadpool_info, threadpool_limits

from nnhelpers import nn
from nnhelpers.nn import speedups, storage
from nnhelpers.nn.speedups import batch_halves, blas, helper, weight_halves

OPTIMIZERS = [
    lambda: nn.SGD(0.05),
    lambda: nn.Momentum(0.1, weight_decay=0.01),
    lambda: nn.Adam(0.01, eps=1e-3, weight_decay=0.01),
]


@contextmanager
def two_cores(however_small=True):
    """Yields a list that grows by one for each helper thread."""
    helpers = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blas, "has_two_threads", lambda: True)
        if however_small:
            patch.setattr(batch_halves, "WORTH_SPLITTING", 0)
            for name in "FEWEST_STEPS", "LEAST_WORK", "LEAST_SHARE":
                patch.setattr(weight_halves, name, 0)
            patch.setattr(weight_halves, "FEWEST_INPUTS", 4)
            patch.setattr(weight_halves, "ROWS_AT_ONCE", 1)
        patch.setattr(
            speedups, "helper_thread", lambda: helpers.append(1) or helper.helper_thread()
        )
        yield helpers


@dataclass
class Scale(nn.Layer):
    """A user's layer, which is never halved."""

    factor: float

    def _forward(self, X, training):
        return self.factor * X

    def _backward(self, dout):
        return self.factor * dout


def mlp(*sizes, between=lambda width, rng: [nn.Tanh()], dtype=np.float64):
    rng, layers = np.random.default_rng(0), []
    for inputs, outputs in pairwise(sizes):
        layers += [*(between(inputs, rng) if layers else []), nn.Dense(inputs, outputs, rng=rng)]
    return nn.Sequential(*layers).astype(dtype)


def cnn():
    rng = np.random.default_rng(0)
    return nn.Sequential(
        *(nn.Conv2d(2, 3, 3, rng=rng), nn.BatchNorm(3), nn.ReLU(), nn.MaxPool2d(2)),
        *(Scale(0.5), nn.Conv2d(3, 2, 2, rng=rng), nn.Flatten(), nn.BatchNorm(8)),
        nn.Dense(8, 3, rng=rng),
    ).astype(np.float64)


def examples(n, *shape):
    rng = np.random.default_rng(1)
    return rng.standard_normal((n, *shape), np.float32), rng.integers(3, size=n)


def fit(model, X, y, optimizer, batch_size=8, epochs=1, **options):
    options |= {"loss": nn.CrossEntropy(), "rng": np.random.default_rng(2), "progress": False}
    return nn.fit(model, X, y, optimizer=optimizer, batch_size=batch_size, epochs=epochs, **options)


def plain_epoch(model, X, y, optimizer, batch_size=8):
    order = np.random.default_rng(2).permutation(len(X))
    for rows in np.split(order, range(batch_size, len(X), batch_size)):
        model.backward(nn.CrossEntropy().gradient(model.forward(X[rows], True), y[rows]))
        optimizer.step(model)


def assert_fit_is_the_plain_loop(model, X, y, make_optimizer, batch_size=8, helpers_expected=1):
    twin, optimizer, twins_optimizer = copy.deepcopy(model), make_optimizer(), make_optimizer()
    # A plain epoch on either side shows that the optimiser's memory is taken up and handed back.
    for _ in range(2):
        plain_epoch(model, X, y, optimizer, batch_size)
        with two_cores() as helpers:
            fit(model, X, y, optimizer, batch_size)
        assert len(helpers) == helpers_expected
    for _ in range(4):
        plain_epoch(twin, X, y, twins_optimizer, batch_size)
    for name, array in twin.state().items():
        assert_allclose(model.state()[name], array, atol=1e-7, err_msg=name)
    for ours, theirs in zip(model.parameters(), twin.parameters(), strict=True):
        assert_allclose(ours.grad, theirs.grad, atol=1e-7, err_msg=ours.name)


@settings(max_examples=40)
@given(
    inputs=st.integers(2, 20),
    hidden=st.lists(st.integers(2, 20), max_size=2),
    last=st.integers(4, 20),
    batch_size=st.integers(4, 12),
    last_batch=st.integers(3, 4),
    optimizer=st.sampled_from(OPTIMIZERS),
    between=st.sampled_from(
        [
            lambda width, rng: [nn.ReLU()],
            lambda width, rng: [nn.BatchNorm(width), nn.Tanh(), nn.Dropout(0.2, rng=rng)],
        ]
    ),
)
def test_halved_weights_train_as_whole_ones_do(
    inputs, hidden, last, batch_size, last_batch, optimizer, between
):
    model = mlp(inputs, *hidden, last, 3, between=between)
    X, y = examples(2 * batch_size + last_batch, inputs)
    assert_fit_is_the_plain_loop(model, X, y, optimizer, batch_size)


@pytest.mark.parametrize("n", [16, 18, 19])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_batchnorm_in_halves_uses_the_whole_batch(n, optimizer):
    assert_fit_is_the_plain_loop(cnn(), *examples(n, 2, 8, 8), optimizer)


@pytest.mark.parametrize("n", [1, 2, 9])
@pytest.mark.parametrize(("make", "shape"), [(cnn, (2, 8, 8)), (lambda: mlp(6, 5, 3), (6,))])
def test_predicting_in_halves(make, shape, n):
    model, (X, _) = make(), examples(n, *shape)
    with two_cores() as helpers:
        assert_allclose(model.predict(X, batch_size=4), model.forward(X))
    assert helpers


def test_the_courses_mlp_is_halved_and_its_seed_decides_the_run():
    models = [mlp(784, 256, 10, dtype=np.float32) for _ in range(2)]
    with two_cores(however_small=False) as helpers:
        for model in models:
            fit(model, *examples(4000, 784), nn.Momentum(0.1), batch_size=128)
        fit(mlp(20, 20, 3), *examples(4000, 20), nn.Momentum(0.1), batch_size=128)
    assert len(helpers) == 2
    assert_equal(models[0].state(), models[1].state())
    assert models[0][0].dW.dtype == np.float32


class Clipping(nn.SGD):
    def step(self, model, lr_factor=1.0):
        for parameter in model.parameters():
            parameter.grad.clip(-0.01, 0.01, out=parameter.grad)
        super().step(model, lr_factor)


class Frozen(nn.Dense):
    def _parameter_gradients(self, dout):
        self.dW, self.db = 0 * self.W, 0 * self.b


class Doubling(nn.Sequential):
    def forward(self, X, training=False):
        return super().forward(2 * X, training)


def test_subclasses_keep_their_own_behaviour():
    rows, images, sgd = examples(20, 6), examples(20, 2, 8, 8), OPTIMIZERS[0]
    frozen = Frozen(6, 6, rng=np.random.default_rng(0), dtype=np.float64)
    for model, (X, y), optimizer, helpers in [
        (mlp(6, 5, 3), rows, lambda: Clipping(0.1), 0),
        (nn.Sequential(frozen, mlp(6, 3)), rows, sgd, 0),
        (Doubling(mlp(6, 5, 3)), rows, sgd, 0),
        (Doubling(cnn()), images, sgd, 0),
        (nn.Sequential(Scale(0.5), mlp(6, 5, 3)), rows, sgd, 0),
    ]:
        assert_fit_is_the_plain_loop(model, X, y, optimizer, helpers_expected=helpers)


def test_a_layer_that_learns_no_bias_keeps_it():
    model = mlp(6, 5, 3)
    model[0].learned = ("W",)
    assert_fit_is_the_plain_loop(model, *examples(20, 6), OPTIMIZERS[0])
    assert not model[0].b.any()


@pytest.mark.parametrize(
    ("make", "shape", "index", "name"),
    [(lambda: mlp(6, 3, 3), (6,), index, "W") for index in (0, 2)] + [(cnn, (2, 8, 8), 1, "gamma")],
)
def test_whole_numbers_set_by_hand_can_be_trained(make, shape, index, name):
    model = make()
    setattr(model[index], name, np.ones_like(getattr(model[index], name), int))
    with two_cores() as helpers:
        fit(model, *examples(20, *shape), nn.Momentum(0.1))
    assert helpers
    assert (getattr(model[index], name) % 1).any()


def test_runs_that_overlap_choose_as_one_alone_would_and_hand_blas_back():
    with threadpool_limits(2, user_api="blas"):
        alone, before = blas.has_two_threads(), threadpool_info()
        first, second = blas.held_to_one_thread(), blas.held_to_one_thread()
        first.__enter__()
        with second:
            held = threadpool_info()
            first.__exit__(None, None, None)
            assert (blas.has_two_threads(), threadpool_info()) == (alone, held)
        assert threadpool_info() == before
    assert (held != before) == alone


def test_an_interrupt_while_handing_blas_back_does_not_leave_it_held(monkeypatch):
    def interrupt_once(counts):
        monkeypatch.undo()
        raise KeyboardInterrupt

    with threadpool_limits(2, user_api="blas"):
        before = threadpool_info()
        with pytest.raises(KeyboardInterrupt), blas.held_to_one_thread():
            monkeypatch.setattr(blas, "_set_threads", interrupt_once)
        assert threadpool_info() == before


def test_tied_weights_are_not_halved():
    model = mlp(6, 5, 6, 3)
    model[2].W = model[0].W.T
    with two_cores():
        assert weight_halves.worth_halving(model, nn.SGD(0.1), 10, 8) == [model[4]]


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_dense_networks_are_halved_only_where_blas_has_two_threads(threads):
    with threadpool_limits(threads, user_api="blas"):
        controllable = any(pool["user_api"] == "blas" for pool in threadpool_info())
        assert blas.has_two_threads() == (controllable and threads == 2)


def test_another_models_optimiser_is_refused_with_its_memory_whole():
    optimizer, data = nn.Momentum(0.1), examples(20, 6)
    model, twin, twins_optimizer = mlp(6, 5, 3), mlp(6, 5, 3), nn.Momentum(0.1)
    with two_cores():
        fit(model, *data, optimizer)
        with pytest.raises(ValueError, match="another model"):
            fit(mlp(6, 9, 3), *data, optimizer)
        fit(model, *data, optimizer)
        for _ in range(2):
            fit(twin, *data, twins_optimizer)
    assert_equal(model.state(), twin.state())


@pytest.mark.filterwarnings("error")
def test_divergence_in_halves_is_undone():
    model = mlp(6, 5, 3, between=lambda width, rng: [], dtype=np.float32)
    before = storage.snapshot(model)
    with two_cores() as helpers, pytest.raises(nn.Diverged):
        fit(model, *examples(80, 6), nn.SGD(1e20))
    assert helpers
    assert_equal(model.state(), before)


@pytest.mark.parametrize("in_main", [True, False])
@pytest.mark.parametrize(
    ("make", "shape", "owner", "method"),
    [
        (lambda: mlp(6, 3), (6,), nn.SGD, "_change"),  # a job that nobody waits for
        (cnn, (2, 8, 8), nn.BatchNorm, "_centre_on_batch"),  # the other half waits for its sums
        (cnn, (2, 8, 8), nn.BatchNorm, "_parameter_gradients"),
    ],
)
def test_an_error_in_either_thread_reaches_the_caller(make, shape, owner, method, in_main):
    model, original, caller = make(), getattr(owner, method), threading.current_thread()
    threads = threading.active_count(), threadpool_info()
    error = KeyboardInterrupt if in_main else MemoryError

    def fail(*arguments):
        if (threading.current_thread() is caller) == in_main:
            raise error
        return original(*arguments)

    with two_cores(), pytest.MonkeyPatch.context() as patch, pytest.raises(error):
        patch.setattr(owner, method, fail)
        fit(model, *examples(8, *shape), nn.SGD(0.1))
    assert (threading.active_count(), threadpool_info()) == threads
    assert np.isfinite(fit(model, *examples(8, *shape), nn.SGD(0.1)).loss).all()
