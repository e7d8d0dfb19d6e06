"""Smear-net, after Devaraj et al. (2024): two CNNs, an LSTM over their outputs, and a softmax."""

from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from scanner.jobs import Progress, counting

PAPER_EPOCHS = 250

_FILTERS = (1, 32, 32, 64, 128, 256)
_LAST_MAP_PX = 2
_DENSE = 512
_MEMORY = 128
_BATCH, _RATE, _MOMENTUM = 80, 0.001, 0.95
_SMALLEST_BATCH, _HIGHEST_RATE = 16, 0.01


class SmearNet(nn.Module):
    """From (n, 2, 96, 96) streams to each class's chance."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.streams = nn.ModuleList([_stream(), _stream()])
        self.lstm = nn.LSTM(_DENSE, _MEMORY, batch_first=True)
        self.head = nn.Linear(_MEMORY, classes)

    def logits(self, pictures: Tensor) -> Tensor:
        """A still picture has no frames, so the two streams are the LSTM's two steps."""
        steps = [stream(pictures[:, [number]]) for number, stream in enumerate(self.streams)]
        return self.head(self.lstm(torch.stack(steps, dim=1))[0].mean(dim=1))

    def forward(self, pictures: Tensor) -> Tensor:
        return self.logits(pictures).softmax(dim=1)

    @torch.inference_mode()
    def predict(self, pictures: NDArray[np.float32]) -> NDArray[np.int64]:
        batches = torch.from_numpy(pictures).split(_SMALLEST_BATCH)
        return torch.cat([self(batch) for batch in batches]).argmax(dim=1).numpy()


def fit_smear_net(
    pictures: NDArray[np.float32], classes: NDArray[np.integer], epochs: int, progress: Progress
) -> SmearNet:
    """The paper's optimiser at its 250 epochs. A shorter run takes more and larger steps."""
    torch.manual_seed(0)
    net = SmearNet(int(classes.max()) + 1)
    net.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    share = min(epochs / PAPER_EPOCHS, 1)
    size = max(round(_BATCH * share), _SMALLEST_BATCH)
    count = -(-len(classes) // size)
    batches = [
        batch for _ in range(epochs) for batch in torch.randperm(len(classes)).tensor_split(count)
    ]
    optimiser = torch.optim.SGD(net.parameters(), min(_RATE / share, _HIGHEST_RATE), _MOMENTUM)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, len(batches))
    inputs, targets = torch.from_numpy(pictures), torch.from_numpy(classes).long()
    for batch in counting(progress, "Training", batches):
        optimiser.zero_grad()
        logits = net.logits(_turned(inputs[batch]))
        nn.functional.cross_entropy(logits, targets[batch]).backward()
        optimiser.step()
        schedule.step()
    return net.eval()


def _stream() -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(_FILTERS):
        # Pooling before the ReLU gives the same as after it, for a quarter of the work.
        convolution = nn.Conv2d(inputs, outputs, 5, padding=2, bias=False)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.MaxPool2d(3, 2), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(_FILTERS[-1] * _LAST_MAP_PX**2, _DENSE))


def _turned(pictures: Tensor) -> Tensor:
    """Each picture in one of its eight orientations."""
    turns = torch.randint(8, [len(pictures)]).tolist()
    return torch.stack(
        [
            (each.mT if turn >= 4 else each).rot90(turn, (1, 2))
            for each, turn in zip(pictures, turns, strict=True)
        ]
    )
