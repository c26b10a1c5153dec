"""A design's layers in torch, and the loop that trains them."""

import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from fuzzyseg.mammography.network import Arrays, Design
from fuzzyseg.native.threads import set_threads

_DIGITAL_WEIGHT = 2.0


class Trainee(nn.Module):
    """The twin of `Network`, for pictures shaped (batch, channels, rows, columns).

    A new one normalises each batch. One that goes on from ``weights`` has that folded into them already.
    A ``rough`` one works in 16 bits where the processor can, which is twice as quick.
    """

    def __init__(self, design: Design, weights: Arrays | None = None, rough: bool = False) -> None:
        super().__init__()
        self.design = design
        self.has_16_bits = rough and torch.cpu.get_capabilities().get("avx512_bf16", False)
        convolutions = design.convolutions().items()
        self.layers = nn.ModuleDict({name: nn.Conv2d(into, out, 3, padding=1) for name, (out, into) in convolutions})
        self.layers.update({name: nn.Linear(into, out) for name, (out, into) in design.products().items()})
        normalised = [] if weights else [(name, out) for name, (out, _) in convolutions if name != "maps"]
        self.norms = nn.ModuleDict({name: nn.BatchNorm2d(out) for name, out in normalised})
        if weights:
            state = {f"{name}.weight": weights[name] for name in self.layers}
            state |= {f"{name}.bias": weights[f"{name}_bias"] for name in self.layers}
            self.layers.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
        self.to(memory_format=torch.channels_last)

    def begin_near(self, values: list[float]) -> None:
        """Let each map begin nearly level, at one of the ``values``."""
        state = self.layers["maps"].state_dict()
        self.layers["maps"].load_state_dict({"weight": state["weight"] / 10, "bias": torch.tensor(values)})

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast("cpu", torch.bfloat16, enabled=self.has_16_bits):
            maps, numbers = self.design.forward(self, pictures)
        return maps.float(), numbers if numbers is None else numbers.float()

    def folded(self, pictures: Tensor) -> Tensor:
        return functional.pixel_unshuffle(pictures, self.design.fold).contiguous(memory_format=torch.channels_last)

    def halved(self, features: Tensor) -> Tensor:
        return functional.max_pool2d(features, 2)

    def doubled(self, features: Tensor) -> Tensor:
        return functional.interpolate(features, scale_factor=2)

    def mean_and_peak(self, features: Tensor) -> Tensor:
        return torch.cat([features.mean(dim=(2, 3)), features.amax(dim=(2, 3))], dim=1)

    def everywhere(self, values: Tensor) -> Tensor:
        return values[..., None, None]

    def product(self, name: str, values: Tensor) -> Tensor:
        return self.layers[name](values)

    def convolved(self, name: str, features: Tensor, rectified: bool = True) -> Tensor:
        features = self.layers[name](features)
        features = self.norms[name](features) if name in self.norms else features
        return features.relu_() if rectified else features

    def weights(self) -> Arrays:
        """The weights as `Network` takes them, with each normalisation folded into its convolution."""
        self.eval()
        arrays = {}
        for name, layer in self.layers.items():
            plain = nn.utils.fuse_conv_bn_eval(layer, self.norms[name]) if name in self.norms else layer
            state = plain.state_dict()
            arrays[name], arrays[f"{name}_bias"] = (state[part].contiguous().numpy() for part in ("weight", "bias"))
        return arrays


def teach(trainee: Trainee, loss_of_batch: Callable[[float], Tensor], steps: int, rate: float) -> Arrays:
    """Lower the loss with AdamW. ``loss_of_batch`` is told what share of the steps is done."""
    optimiser = torch.optim.AdamW(trainee.parameters(), rate, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    for step in range(steps):
        done = (step + 0.5) / steps
        optimiser.param_groups[0]["lr"] = rate * min(done / 0.05, (1 + math.cos(math.pi * done)) / 2)
        optimiser.zero_grad()
        loss_of_batch(done).backward()
        nn.utils.clip_grad_norm_(trainee.parameters(), 2.0, error_if_nonfinite=True)
        optimiser.step()
    return trainee.weights()


def chances(is_film: list[bool]) -> NDArray[np.float64]:
    """How often each image is shown. Digital ones are few in the public collections, so each is shown more."""
    weights = np.where(is_film, 1.0, _DIGITAL_WEIGHT)
    return weights / weights.sum()


def use_one_thread() -> None:
    """For a process that only trains: networks this small gain little from threads, and sums stay in one order."""
    set_threads(1)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


def on_grid(maps: Tensor, grid: tuple[int, ...]) -> Tensor:
    """Maps on a finer grid, linear in between their cells, as `resampled` makes them."""
    return functional.interpolate(maps, size=grid, mode="bilinear")
