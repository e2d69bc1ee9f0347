"""Times one case in one framework, in a process that no other's threads or memory get into.

Each framework turns a case into a function that makes one pass over `(X, labels)`, or into None
if it cannot run that case. Frameworks are imported where they are used, for the same reason.
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from training_cases import TABLES, Case

from nnhelpers import data

Pass = Callable[[np.ndarray, np.ndarray], object]
LR, BETA = 0.1, 0.9
SUMMED_LR = LR * (1 - BETA)  # the same path, where momentum is a sum and not an average


def ours(case: Case) -> Pass:
    from nnhelpers import nn

    rng = np.random.default_rng(0)
    random = {"rng": rng}
    options = {"Dense": random, "Conv2d": random, "Dropout": random}
    model = nn.Sequential(
        *(getattr(nn, kind)(*sizes, **options.get(kind, {})) for kind, *sizes in case.layers)
    )
    if case.task == "predict":
        return lambda X, labels: model.predict(X)
    return partial(
        nn.fit,
        model,
        loss=nn.CrossEntropy(),
        optimizer=nn.Adam() if case.task == "adam" else nn.Momentum(LR, BETA),
        epochs=1,
        batch_size=case.batch_size,
        rng=rng,
        progress=False,
    )


def pytorch(case: Case, channels_last: bool = False) -> Pass | None:
    if channels_last and not case.convolutional:
        return None
    import torch

    torch.manual_seed(0)
    names = {"Dense": "Linear", "BatchNorm": "BatchNorm2d" if case.convolutional else "BatchNorm1d"}
    model = torch.nn.Sequential(
        *(getattr(torch.nn, names.get(kind, kind))(*sizes) for kind, *sizes in case.layers)
    )
    if channels_last:
        model = model.to(memory_format=torch.channels_last)
    if case.task == "adam":
        optimizer = torch.optim.Adam(model.parameters())
    else:
        optimizer = torch.optim.SGD(model.parameters(), SUMMED_LR, BETA)

    def predict(X: np.ndarray, labels: np.ndarray) -> object:
        with torch.inference_mode():
            return torch.cat([model(rows) for rows in torch.from_numpy(X).split(case.batch_size)])

    def train(X: np.ndarray, labels: np.ndarray) -> None:
        inputs, targets = torch.from_numpy(X), torch.from_numpy(labels)
        for rows in torch.randperm(len(X)).split(case.batch_size):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(inputs[rows]), targets[rows]).backward()
            optimizer.step()

    return predict if case.task == "predict" else train


def scikit_learn(case: Case) -> Pass | None:
    if not case.plain_mlp or case.task == "predict":
        return None
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier(
        [outputs for _, outputs in case.dense_shapes[:-1]],
        solver="adam" if case.task == "adam" else "sgd",
        alpha=0,
        batch_size=case.batch_size,
        learning_rate_init=0.001 if case.task == "adam" else SUMMED_LR,
        momentum=BETA,
        nesterovs_momentum=False,
        random_state=0,
    )
    return partial(model.partial_fit, classes=np.arange(10))


def bare_products(case: Case) -> Pass | None:
    """Every matrix product of an MLP's epoch and nothing else: the floor for NumPy."""
    if not case.plain_mlp or case.task == "predict":
        return None
    N = case.batch_size
    products = []
    for index, (inputs, outputs) in enumerate(case.dense_shapes):
        X, W, dout = (
            np.ones(shape, np.float32) for shape in [(N, inputs), (inputs, outputs), (N, outputs)]
        )
        products += [(X, W), (X.T, dout), (dout, W.T)][: 3 if index else 2]
    results = [A @ B for A, B in products]

    def multiply(X: np.ndarray, labels: np.ndarray) -> None:
        for _ in range(0, len(X), N):
            for (A, B), result in zip(products, results):
                np.matmul(A, B, out=result)

    return multiply


FRAMEWORKS: dict[str, Callable[[Case], Pass | None]] = {
    "nnhelpers": ours,
    "PyTorch": pytorch,
    "PyTorch, channels last": partial(pytorch, channels_last=True),
    "scikit-learn": scikit_learn,
    "bare products": bare_products,
}


def measure(run: Pass, case: Case) -> dict[str, float]:
    mnist = data.load_mnist()
    pixels, labels = mnist.train_images.reshape(-1, 784) / np.float32(255), mnist.train_labels
    if case.convolutional:
        X = pixels.reshape(-1, 1, 28, 28)
    else:
        inputs = case.dense_shapes[0][0]
        X = np.ascontiguousarray(pixels[:, (784 - inputs) // 2 :][:, :inputs])
    run(X[:4096], labels[:4096])  # untimed: starts threads and lets PyTorch choose its kernels
    started = time.perf_counter()
    run(X, labels)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "seconds": seconds,
        "megabytes": peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
    }


def main(framework: str, table: str, row: str) -> None:
    case = TABLES[table][int(row)]
    run = FRAMEWORKS[framework](case)
    print(json.dumps(run and measure(run, case)))


if __name__ == "__main__":
    main(*sys.argv[1:])
