"""The networks in torch: their layers, their optimiser, and the way to ONNX and back."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import numpy_helper
from torch import Tensor, nn

from scanner.classifiers.model import Model
from scanner.training.jitter import to_density

_WARM_UP_STEPS = 40
_DECAY_SHARE = 0.7
_ADAM_RATE, _MUON_RATE, _TUNING_PACE = 3e-3, 0.01, 0.25
_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.05
_GRAPHS: dict[str, bytes] = {}
_SEEDING = threading.Lock()


class Net(nn.Module):
    """Convolutions down to a 3 x 3 map, read both at its middle and as a whole."""

    def __init__(self, size_px: int, outputs: int, *body: nn.Module, channels: int) -> None:
        super().__init__()
        self.size_px = size_px
        self.body = nn.Sequential(*body)
        self.head = nn.Linear(2 * channels, outputs)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def small(cls, size_px: int, outputs: int) -> Self:
        patch = size_px // 12
        body = _conv(3, 16, 4, patch), _conv(16, 32, 3, 2), _conv(32, 48, 3, 2)
        return cls(size_px, outputs, *body, _Residual(48), channels=48)

    @classmethod
    def large(cls, size_px: int, outputs: int) -> Self:
        body = (
            *(_conv(3, 32, 4, 4), _Residual(32)),
            *(_conv(32, 64, 3, 2), _Residual(64), _Residual(64)),
            *(_conv(64, 96, 3, 2), _Residual(96)),
        )
        return cls(size_px, outputs, *body, channels=96)

    def forward(self, densities: Tensor) -> Tensor:
        maps = self.body(densities)
        return self.head(torch.cat([maps[..., 1:-1, 1:-1].mean((2, 3)), maps.mean((2, 3))], 1))

    def to_onnx(self) -> bytes:
        """Tracing takes seconds, so networks of one shape share a graph and differ in weights."""
        shape = f"{self.size_px} {self}"
        if shape not in _GRAPHS:
            _GRAPHS[shape] = export_onnx(self, torch.zeros(2, 3, self.size_px, self.size_px))
        file, weights = onnx.load_from_string(_GRAPHS[shape]), self.state_dict()
        for each in file.graph.initializer:
            if each.name in weights:
                each.CopyFrom(numpy_helper.from_array(weights[each.name].numpy(), each.name))
        _halve_kernels(file.graph)
        return file.SerializeToString()

    def load_onnx(self, file: bytes) -> Self:
        """Raises LookupError or ValueError if the file holds another network."""
        saved = {each.name: each for each in onnx.load_from_string(file).graph.initializer}
        for name, weights in self.state_dict().items():
            if weights.is_floating_point():
                values = numpy_helper.to_array(saved[name]).reshape(weights.shape)
                weights.copy_(torch.tensor(values))
        return self


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.change = _conv(channels, channels, 3, 1)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.change(maps)


def _halve_kernels(graph: onnx.GraphProto) -> None:
    """Keep the convolutions' weights in 16 bits. ONNX Runtime widens them once, as it loads."""
    saved = {each.name: each for each in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "Conv"]:
        name, node.input[1] = node.input[1], f"{node.input[1]}.widened"
        halved = numpy_helper.to_array(saved[name]).astype(np.float16)
        saved[name].CopyFrom(numpy_helper.from_array(halved, name))
        widen = onnx.helper.make_node("Cast", [name], [node.input[1]], to=onnx.TensorProto.FLOAT)
        graph.node.insert(0, widen)
    del graph.value_info[:]


def _conv(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    # The bias is idle, but without one ONNX Runtime does not fuse the layers, and is 3x slower.
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride + 1) // 2)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    """The gradients of easy examples are so tiny that they are slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_flushing_denormals()
def optimise(
    nets: nn.Module, loss: Callable[[], Tensor], steps: int, tuning: bool, tick: Callable[[], None]
) -> None:
    """Muon for the inner convolutions, which it trains in far fewer steps, and AdamW for the rest.

    Tuning takes smaller steps and keeps the normalisation, which few images would skew. So it
    lets no weight decay, since nothing would make up for that.
    """
    inner = [each for each in nets.parameters() if each.ndim == 4 and each.shape[1] > 3]
    rest = [each for each in nets.parameters() if all(each is not other for other in inner)]
    momenta = [torch.zeros_like(each) for each in inner]
    decay = 0 if tuning else _WEIGHT_DECAY
    adam = torch.optim.AdamW(rest, weight_decay=decay, fused=True)
    nets.train(not tuning)
    for step in range(steps):
        pace = min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / steps) / _DECAY_SHARE)
        pace *= _TUNING_PACE if tuning else 1
        nets.zero_grad()
        loss().backward()
        adam.param_groups[0]["lr"] = _ADAM_RATE * pace
        adam.step()
        for weights, momentum in zip(inner, momenta, strict=True):
            _muon_step(weights, momentum, _MUON_RATE * pace, decay)
        tick()
    nets.eval()


@torch.no_grad()
def _muon_step(weights: Tensor, momentum: Tensor, rate: float, decay: float) -> None:
    """Step along the orthogonalised momentum (Jordan et al., 2024).

    torch's own Muon works in bfloat16, which most processors do five times slower than this.
    """
    assert weights.grad is not None
    momentum.lerp_(weights.grad, 1 - _MOMENTUM)
    update = weights.grad.lerp(momentum, _MOMENTUM).flatten(1)
    update /= update.norm() + 1e-7
    for _ in range(4):
        gram = update @ update.T
        update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
    weights.mul_(1 - rate * decay).sub_(update.view(weights.shape), alpha=rate)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For making networks. All threads draw their first weights from one generator."""
    with _SEEDING:
        torch.manual_seed(seed)
        yield


def start_from(net: Net, model: Model | None, file: str) -> Net:
    """Give a new network a model's weights, if there is a model to start from."""
    return model.read(file, net.load_onnx) if model else net


def as_batch(crops: NDArray[np.uint8]) -> Tensor:
    """A network's input from (n, height, width, 3) white-balanced crops."""
    densities = to_density(crops.reshape(-1, *crops.shape[2:])).reshape(crops.shape)
    return torch.from_numpy(densities).permute(0, 3, 1, 2)


def export_onnx(module: nn.Module, example: Tensor) -> bytes:
    """For batches of any length. Every weight keeps its name, so training can go on from it."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(), (example,), dynamic_shapes=[{0: "batch"}], optimize=False, verbose=False
        )
    assert program is not None
    file = program.model_proto
    graph = file.graph
    # The exporter's notes hold stack traces, with the paths of the computer that ran it.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del part.metadata_props[:]
    return file.SerializeToString()
