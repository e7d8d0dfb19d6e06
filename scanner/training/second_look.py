"""Fitting the second look's two networks, on the same batches."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, cross_entropy, smooth_l1_loss

from scanner.classifiers.members import GLANCE, LOOK, member_file
from scanner.classifiers.model import Model
from scanner.classifiers.second_look import (
    CALL,
    CROP_PX,
    KIND,
    OFFSET,
    OFFSET_UNIT_PX,
    Call,
)
from scanner.training.batches import Batch, Batches
from scanner.training.crops import Material
from scanner.training.examples import UNKNOWN
from scanner.training.networks import Net, as_batch, optimise, seeded, start_from

_KIND_WEIGHT = 0.1
_OFFSET_WEIGHT = 0.3


def fit_second_look(
    material: Material, member: int, start: Model | None, steps: int, tick: Callable[[], None]
) -> dict[str, Net]:
    """One member's two networks by file name, from nothing or by tuning a model's own."""
    glance_file, look_file = member_file(GLANCE, member), member_file(LOOK, member)
    with seeded(member):
        glance = start_from(Net.small(CROP_PX // 2, OFFSET.stop), start, glance_file)
        look = start_from(Net.large(CROP_PX, OFFSET.stop), start, look_file)
    teacher = copy.deepcopy(look).eval() if start else None
    batches = Batches(material, seed=member)

    def loss() -> Tensor:
        batch = batches.draw()
        crops, allowed = as_batch(batch.crops), torch.from_numpy(batch.allowed)
        outputs = look(crops)
        halved = -avg_pool2d((-crops).exp(), 2).log()
        with torch.no_grad():
            # Where a label leaves a choice, keep to the starting model's: then little is forgotten.
            belief = (teacher(crops) if teacher else outputs)[:, CALL]
            targets = belief.masked_fill(~allowed, -torch.inf).softmax(1)
            wrong = outputs[:, CALL].softmax(1) * ~allowed
            batches.report((0.7 * wrong[:, Call.ABNORMAL] + 0.3 * wrong.sum(1)).numpy())
            # The glance decides what the look is shown, so it learns the look's opinion too.
            opinion = (targets + outputs[:, CALL].softmax(1)) / 2
        return _loss(outputs, targets, batch) + _loss(glance(halved), opinion, batch)

    optimise(nn.ModuleList([glance, look]), loss, steps, start is not None, tick)
    return {glance_file: glance, look_file: look}


def _loss(outputs: Tensor, targets: Tensor, batch: Batch) -> Tensor:
    kinds = torch.from_numpy(batch.other_kind)
    offsets = torch.from_numpy(batch.to_centre_px) / OFFSET_UNIT_PX
    placed = offsets[:, 0].isfinite()
    total = (
        cross_entropy(outputs[:, CALL], targets, reduction="sum")
        + _KIND_WEIGHT
        * cross_entropy(outputs[:, KIND], kinds, ignore_index=UNKNOWN, reduction="sum")
        + _OFFSET_WEIGHT
        * smooth_l1_loss(outputs[placed, OFFSET], offsets[placed], beta=0.5, reduction="sum")
    )
    return total / len(outputs)
