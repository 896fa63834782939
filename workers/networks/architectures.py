"""The networks: pictures in; class logits, latent features and the layers for Gram matrices out."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workers.errors import InputError
from workers.networks.backend import keras, layers, ops
from workers.networks.scores import LATENT_SIZE
from workers.networks.settings import RecipeName
from workers.spectrograms.settings import ENERGY_CLIP, ViewSettings

Tensor = Any

RESNET152_BLOCKS = {"conv2": 3, "conv3": 8, "conv4": 36, "conv5": 3}


@dataclass(frozen=True)
class Network:
    """The symbolic tensors of one network, from which models that share its weights are cut."""

    energy: Tensor  # (n, rows, columns), lowest frequency first
    logits: Tensor
    latent: Tensor
    gram_layers: list[Tensor]  # channels last

    def model(self, outputs: Any) -> keras.Model:
        return keras.Model(self.energy, outputs)

    def _weights(self) -> dict[str, keras.Variable]:
        model = self.model(self.logits)
        return {f"{layer.name}/{weight.name}": weight for layer in model.layers for weight in layer.weights}

    def arrays(self) -> dict[str, NDArray]:
        """The weights end to end, with the name and size of each."""
        values = {name: weight.numpy().ravel() for name, weight in self._weights().items()}
        return {
            "network/names": np.array(list(values)),
            "network/sizes": np.array([value.size for value in values.values()]),
            "network/values": np.concatenate(list(values.values())),
        }

    def assign(self, arrays: Mapping[str, NDArray], *, classes: list[int | None] | None = None) -> None:
        """Take stored weights; `classes` gives, for each output, the stored output that it starts from."""
        pieces = np.split(arrays["network/values"], np.cumsum(arrays["network/sizes"])[:-1])
        stored = dict(zip(arrays["network/names"].tolist(), pieces, strict=True))
        for name, weight in self._weights().items():
            if classes is not None and name.startswith("logits/"):
                value, old = weight.numpy(), stored[name].reshape(*weight.shape[:-1], -1)
                for new_index, old_index in enumerate(classes):
                    if old_index is not None:
                        value[..., new_index] = old[..., old_index]
                weight.assign(value)
            else:
                weight.assign(stored[name].reshape(weight.shape))


def build_network(
    recipe: RecipeName, views: ViewSettings, classes: int, *, weights: str | Path = "random"
) -> Network:
    """A recipe's network. `weights` are the paper backbone's: "imagenet", "random" or a Keras file."""
    energy = keras.Input((views.rows, views.columns), name="energy")
    latent, gram_layers = _compact(energy) if recipe == "compact" else _resnet152(energy, weights)
    return Network(energy, layers.Dense(classes, name="logits")(latent), latent, gram_layers)


class _WithFrequency(layers.Layer):
    """Scaled energy, and a second channel that says where each row lies: classes differ by frequency."""

    def call(self, energy: Tensor) -> Tensor:
        height = ops.linspace(-0.5, 0.5, energy.shape[1])[None, :, None]
        # Near unit variance, batch normalisation's running statistics are right from the first steps.
        return 6 * ops.stack([energy / ENERGY_CLIP, ops.zeros_like(energy) + height], axis=-1)


def _convolve(x: Tensor, name: str, channels: int, kernel: Any = 3, stride: Any = 1) -> Tensor:
    x = layers.Conv2D(channels, kernel, stride, padding="same", use_bias=False, name=name)(x)
    return layers.BatchNormalization(momentum=0.93, name=f"{name}_norm")(x)


def _compact(energy: Tensor) -> tuple[Tensor, list[Tensor]]:
    """A small residual network whose last cells see the whole window, pooled over time but not frequency."""
    x = ops.relu(_convolve(_WithFrequency()(energy), "stem", 16, (4, 6), 2))
    x = ops.relu(_convolve(x, "narrow", 32, 3, (1, 2)))
    for stage, channels, stride in (("a", 48, 2), ("b", 64, 2), ("c", 96, (1, 2))):
        x = ops.relu(_convolve(x, f"{stage}_down", channels, 3, stride))
        x = ops.relu(x + _convolve(x, f"{stage}_residual", channels))
    pooled = ops.max(x, axis=2)
    latent = layers.Dense(LATENT_SIZE, use_bias=False, name="latent")(layers.Flatten()(pooled))
    latent = ops.relu(layers.BatchNormalization(momentum=0.93, name="latent_norm")(latent))
    # At unit length, a Gram matrix describes the shape and not its loudness.
    return latent, [layers.UnitNormalization(axis=[1, 2])(pooled), layers.UnitNormalization()(latent)]


def _resnet152(energy: Tensor, weights: str | Path) -> tuple[Tensor, list[Tensor]]:
    """ResNet152V2 with global max pooling; Gram matrices come from its odd-numbered blocks."""
    upright = ops.flip(energy, axis=1) * (2 / ENERGY_CLIP) - 1
    picture = ops.stack([upright] * 3, axis=-1)
    try:
        backbone = keras.applications.ResNet152V2(
            include_top=False,
            weights=None if weights == "random" else str(weights),
            input_tensor=picture,
            pooling="max",
        )
    except Exception as error:  # Keras reports a failed download as a bare Exception
        if weights == "imagenet":
            raise InputError("cannot download the ImageNet weights; give a local weights file") from error
        raise InputError(f"{Path(weights).name} does not hold ResNet152V2 weights without the top") from error
    return layers.Dense(LATENT_SIZE, activation="relu", name="latent")(backbone.output), [
        backbone.get_layer(f"{stage}_block{block}_out").output
        for stage, blocks in RESNET152_BLOCKS.items()
        for block in range(1, blocks + 1, 2)
    ]
