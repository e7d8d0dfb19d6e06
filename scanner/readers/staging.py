"""Pictures that record where the stage was: which to believe, and which way the camera faced."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from functools import cache
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from scanner.errors import ImageError
from scanner.geometry import Transform
from scanner.imaging.faults import explaining_image_faults
from scanner.readers.sources import Box, Source

_SAME_PLACE_FIELDS = 0.1
_PICTURES_TRIED = 3
_MATCH_UM_PER_PX = 2.0
_STAGE_ERROR_PX = 10
_NARROWEST_OVERLAP_PX = 8
_TRUE_OVERLAP, _CLEARLY_BETTER = 0.7, 0.25
"""In correlation, which is near 1 for a true overlap that holds cells."""

_SIGNS = list(product((1.0, -1.0), repeat=2))
_ORIENTATIONS = (
    *(Transform(xx=across, yy=down) for across, down in _SIGNS),
    *(Transform(xx=0.0, xy=across, yx=down, yy=0.0) for across, down in _SIGNS),
)

Detail = NDArray[np.float32]


def at_own_places(sources: Mapping[str, Source], um_per_px: float) -> list[str]:
    """The names of those whose place no other shares. A manual stage reports one for all."""
    places_um = np.array([source.stage_um for source in sources.values()])
    nearest_um = KDTree(places_um).query(places_um, k=[2])[0][:, 0]
    return [
        name
        for (name, source), apart_um in zip(sources.items(), nearest_um, strict=True)
        if apart_um > _SAME_PLACE_FIELDS * um_per_px * min(source.width_px, source.height_px)
    ]


def camera_orientation(sources: Sequence[Source], um_per_px: float) -> Transform:
    """The mirroring or quarter turn, before the recorded one, that makes the overlaps agree.

    Many stages count the other way from their camera's rows, and few files say so.
    """
    if len(sources) < 2 or not all(source.fits_one_tile for source in sources):
        return Transform()
    places_um = np.array([source.stage_um for source in sources])
    tried = {len(sources) * (n + 1) // (_PICTURES_TRIED + 1) for n in range(_PICTURES_TRIED)}
    nearest = KDTree(places_um).query(places_um[sorted(tried)], k=min(5, len(sources)))[1]
    detail = cache(lambda index: _detail(sources[index], um_per_px))
    scores = []
    for first, *neighbours in nearest.tolist():
        for second in neighbours:
            step = (places_um[second] - places_um[first]) / _MATCH_UM_PER_PX
            steps_px = [turn.then(sources[first].axes).inverse()(*step) for turn in _ORIENTATIONS]
            with suppress(ImageError):  # it is named when its turn comes to be screened
                scores.append([_agreement(detail(first), detail(second), *to) for to in steps_px])
    telling = np.array([pair for pair in scores if max(pair) > _TRUE_OVERLAP] or [[0.0]])
    best = int(telling.sum(axis=0).argmax())
    gains = telling[:, best] - telling[:, 0]  # mirroring one axis leaves the other's pairs alone
    return _ORIENTATIONS[best if gains.max() > _CLEARLY_BETTER > -gains.min() else 0]


def _detail(source: Source, um_per_px: float) -> Detail:
    """Small and grey, without the lamp's shading."""
    with explaining_image_faults(), closing(source.open()) as raster:
        pixels = raster.read(Box(0, 0, source.width_px, source.height_px))
        zoom = um_per_px / _MATCH_UM_PER_PX
        small = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    grey = np.atleast_3d(small).mean(axis=2, dtype=np.float32)
    return np.asarray(grey - cv2.blur(grey, (9, 9)))


def _agreement(first: Detail, second: Detail, right_px: float, down_px: float) -> float:
    """The best correlation of what the two would share, were the second that far from the first."""
    right, down = round(right_px), round(down_px)
    ours, theirs = first[max(0, down) :, max(0, right) :], second[max(0, -down) :, max(0, -right) :]
    rows, columns = np.minimum(ours.shape, theirs.shape).tolist()
    if min(rows, columns) < _NARROWEST_OVERLAP_PX:
        return 0.0
    slack = min(_STAGE_ERROR_PX, rows // 4, columns // 4)
    core = theirs[slack : rows - slack, slack : columns - slack]
    return float(cv2.matchTemplate(ours[:rows, :columns], core, cv2.TM_CCORR_NORMED).max())
