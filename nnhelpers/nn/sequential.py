"""A network as a list of layers: forward runs down the list, and backward runs up it."""

import copy
from collections.abc import Iterator
from os import PathLike
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from nnhelpers.nn import arguments, storage
from nnhelpers.nn.layer import Layer, Parameter
from nnhelpers.nn.summary import Summary, summarize

PREDICT_BYTES = 4_000_000  # the most that one layer's output should take up in `predict`


class Sequential(Layer):
    """Layers applied one after another. A `Sequential` among them is replaced by its layers."""

    def __init__(self, *layers: Layer) -> None:
        self.layers: list[Layer] = []
        for layer in layers:
            if not isinstance(layer, Layer):
                raise TypeError(
                    f"Sequential takes layers, not {layer!r}. "
                    "Write nn.ReLU() with its brackets, and unpack a list as Sequential(*layers)."
                )
            self.layers += layer.layers if isinstance(layer, Sequential) else [layer]
        if not self.layers:
            raise ValueError("Sequential needs at least one layer.")
        if len({id(layer) for layer in self.layers}) < len(self.layers):
            raise ValueError(
                "Sequential got the same layer twice, but a layer remembers only one input for "
                "backward. Make a new one for each place."
            )

    def forward(self, X: ArrayLike, training: bool = False) -> np.ndarray:
        out = np.asarray(X)
        for index in range(len(self.layers)):
            out = self._apply(index, out, training)
        return out

    def backward(self, dout: ArrayLike) -> np.ndarray:
        for layer in reversed(self.layers):
            dout = layer.backward(dout)
        return np.asarray(dout)

    def backward_parameters(self, dout: ArrayLike) -> None:
        first = next((index for index, layer in enumerate(self.layers) if layer.learned), 0)
        for layer in self.layers[:first:-1]:
            dout = layer.backward(dout)
        self.layers[first].backward_parameters(dout)

    def predict(self, X: ArrayLike, batch_size: int | None = None) -> np.ndarray:
        """The outputs in evaluation mode, a batch at a time so that memory stays bounded."""
        from nnhelpers.nn import speedups  # here, because it builds on this module

        X = arguments.examples("X", X)
        trial = self.activations(X[:1])  # also finds a misfit before the layers are rearranged
        if batch_size is None:
            widest = max(out[0].nbytes for out in [X, *trial])
            batch_size = max(1, PREDICT_BYTES // widest)
        batch_size = arguments.whole_number("batch_size", batch_size)
        batches = (X[start : start + batch_size] for start in range(0, len(X), batch_size))
        with speedups.for_predicting(self._stand_in(), X[:batch_size].size) as network:
            return np.concatenate([network.forward(batch) for batch in batches])

    def activations(self, X: ArrayLike) -> list[np.ndarray]:
        """Each layer's output in evaluation mode: entry `i` comes from `model[i]`."""
        model, outputs = self._stand_in(), [arguments.examples("X", X)]
        for index in range(len(self.layers)):
            outputs.append(model._apply(index, outputs[-1], training=False))
        return outputs[1:]

    def summary(self, input_shape: int | tuple[int, ...]) -> Summary:
        """A table of shapes and parameter counts, given one example's shape: `(1, 28, 28)`."""
        example = np.zeros(input_shape, np.float32)[None]
        return summarize(self.layers, [example, *self.activations(example)])

    def parameters(self, prefix: str = "") -> list[Parameter]:
        """Named after their layer's place in the list: "0.W", "0.b", and so on."""
        return [
            parameter
            for index, layer in enumerate(self.layers)
            if layer.learned
            for parameter in layer.parameters(f"{prefix}{index}.")
        ]

    def count_parameters(self) -> int:
        return sum(parameter.value.size for parameter in self.parameters())

    def state(self) -> dict[str, np.ndarray]:
        return {
            f"{index}.{name}": array
            for index, layer in enumerate(self.layers)
            for name, array in layer.state().items()
        }

    def astype(self, dtype: DTypeLike) -> Self:
        for layer in self.layers:
            layer.astype(dtype)
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Write the weights and running statistics to exactly this path, in `.npz` format."""
        storage.save(self, path)

    def load(self, path: str | PathLike[str]) -> Self:
        """Take on the weights that a model of the same layers saved, or change nothing."""
        storage.load(self, path)
        return self

    def _apply(self, index: int, X: np.ndarray, training: bool) -> np.ndarray:
        try:
            return self.layers[index].forward(X, training)
        except ValueError as error:
            error.args = (f"Layer {index}: {error}",)
            raise

    def _stand_in(self) -> "Sequential":
        """The same weights in other layer objects, so that what `backward` needs is left alone."""
        return Sequential(*map(copy.copy, self.layers))

    def __getitem__(self, index: int) -> Layer:
        return self.layers[index]

    def __iter__(self) -> Iterator[Layer]:
        return iter(self.layers)

    def __len__(self) -> int:
        return len(self.layers)

    def __repr__(self) -> str:
        return f"Sequential({', '.join(map(repr, self.layers))})"
