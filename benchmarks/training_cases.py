"""What the training benchmark times, described once for every framework."""

from dataclasses import dataclass
from itertools import pairwise

Spec = tuple  # a layer's class name in nnhelpers.nn, then its arguments


@dataclass(frozen=True)
class Case:
    name: str
    layers: tuple[Spec, ...]
    batch_size: int = 128
    task: str = "momentum"  # or "adam", or "predict"

    @property
    def convolutional(self) -> bool:
        return self.layers[0][0] == "Conv2d"

    @property
    def plain_mlp(self) -> bool:
        return all(kind in ("Dense", "ReLU") for kind, *_ in self.layers)

    @property
    def dense_shapes(self) -> list[tuple[int, int]]:
        return [tuple(sizes) for kind, *sizes in self.layers if kind == "Dense"]


def dense_layers(*sizes: int) -> tuple[Spec, ...]:
    layers = [layer for shape in pairwise(sizes) for layer in (("Dense", *shape), ("ReLU",))]
    return tuple(layers[:-1])


def mlp(*hidden: int, batch_size: int = 128) -> Case:
    sizes = (784, *hidden, 10)
    return Case("-".join(map(str, sizes)), dense_layers(*sizes), batch_size)


def conv_block(*arguments: int) -> tuple[Spec, ...]:
    return ("Conv2d", *arguments), ("ReLU",), ("MaxPool2d", 2)


def inserted(layers: tuple[Spec, ...], index: int, layer: Spec) -> tuple[Spec, ...]:
    return (*layers[:index], layer, *layers[index:])


MLP = dense_layers(784, 256, 10)
CNN = (*conv_block(1, 8, 5), *conv_block(8, 16, 5), ("Flatten",), *dense_layers(256, 10))
LENET = (
    *conv_block(1, 6, 5, 1, 2),
    *conv_block(6, 16, 5),
    ("Flatten",),
    *dense_layers(400, 120, 84, 10),
)
CNN_NAME, LENET_NAME = "conv 8, conv 16, 256-10", "conv 6, conv 16, 400-120-84-10"

TABLES = {
    "epoch": [
        mlp(256),
        mlp(100, batch_size=32),
        mlp(500, 500, batch_size=256),
        Case(CNN_NAME, CNN),
        Case(LENET_NAME, LENET),
    ],
    "sweep": [
        mlp(100, batch_size=256),
        mlp(100, 100, batch_size=32),
        mlp(256, 256, batch_size=64),
        mlp(300, 100, batch_size=64),
        mlp(500, batch_size=32),
        mlp(500, batch_size=256),
        mlp(500, 500, batch_size=32),
        Case(CNN_NAME, CNN, 32),
        Case(CNN_NAME, CNN, 256),
    ],
    "parts": [
        Case("784-256-10, batchnorm", inserted(MLP, 1, ("BatchNorm", 256))),
        Case("784-256-10, dropout", inserted(MLP, 2, ("Dropout", 0.2))),
        Case("784-256-10, Adam", MLP, task="adam"),
        Case(
            f"{CNN_NAME}, batchnorm",
            inserted(inserted(CNN, 4, ("BatchNorm", 16)), 1, ("BatchNorm", 8)),
        ),
        Case("784-256-10, predict", MLP, 1000, "predict"),
        Case(f"{CNN_NAME}, predict", CNN, 256, "predict"),
        Case("2-16-10 (overhead alone)", dense_layers(2, 16, 10), 32),
    ],
    "memory": [mlp(256), Case(CNN_NAME, CNN)],
}
