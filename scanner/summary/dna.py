"""DNA content on a Feulgen slide: each nucleus's stain against the slide's own diploid cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scanner.profile.dna import DnaSettings
from scanner.summary.records import Cells, ScreenedTile, long_radius_um
from scanner.vocabulary import KINDS, Kind

Mask = NDArray[np.bool_]

DIPLOID_C = 2.0

# One nucleus, lying alone.
_MIN_CONVEXITY = 0.95
_MAX_ANISOMETRY = 2.0
_MAX_RING_SPREAD_OD = 0.03
_MAX_UNEVENNESS = 1.45
"""Against the reference cells'. Where two nuclei overlap, the stain is twice as thick."""
_MIN_INDEX = 0.5
_EDGE_MARGIN_UM = 3.0

# A fit stain and exposure.
_NUCLEUS_UM2 = 30.0
_MAX_CYTOPLASM_OD = 0.06
_BLACK_OD = 1.7
_MAX_SATURATED_SHARE = 0.05
_SATURATED_LEVEL = 254

_MAX_BLUR_SLOPE = 2.0
_PEAK_WIDTH = 0.25
"""In the logarithm of the stain, to each side of the diploid peak."""


class WithheldError(Exception):
    """No index can be trusted on this slide. The message has the reason and the remedy."""


class NotFeulgenError(WithheldError):
    """Nor can the shape of a nucleus, as judged by a model of Feulgen slides."""


@dataclass(frozen=True)
class DnaContent:
    apparent_index: NDArray[np.float64]
    """For every object. It is a DNA index only where `is_single`."""
    is_single: Mask
    reference_cells: int
    reference_cv: float
    reference_iod_um2: float

    @property
    def index(self) -> NDArray[np.float64]:
        return np.where(self.is_single, self.apparent_index, np.nan)


def measure_dna(
    cells: Cells, edge_um: NDArray[Any], tiles: list[ScreenedTile], settings: DnaSettings
) -> DnaContent:
    """`edge_um` is each cell's distance from the edge of its tile. Raises `WithheldError`."""
    _check_exposure(tiles)
    reach_um = long_radius_um(cells) + _EDGE_MARGIN_UM
    is_round = _is_round(cells) & (edge_um > reach_um)
    _check_stain(cells[is_round])
    is_alone = is_round & (cells["ring_spread_od"] < _MAX_RING_SPREAD_OD)
    is_reference = _is_reference(cells, is_alone, settings)
    reference = cells[is_reference]
    stain_um2 = np.maximum(cells["iod_um2"], 0) * _blur_correction(cells, reference)
    diploid_um2 = float(np.median(stain_um2[is_reference]))
    index = stain_um2 / diploid_um2
    if (cv := _robust_cv(index[is_reference])) > settings.max_reference_cv:
        raise WithheldError(
            f"the reference cells vary by {cv:.1%}, and the limit is "
            f"{settings.max_reference_cv:.1%}. Check the staining, the focus and the calibration."
        )
    is_even = _unevenness(cells) < _MAX_UNEVENNESS * np.median(_unevenness(reference))
    return DnaContent(
        index,
        is_single=is_alone & is_even & (index > _MIN_INDEX),
        reference_cells=len(reference),
        reference_cv=cv,
        reference_iod_um2=diploid_um2,
    )


def _is_round(cells: Cells) -> Mask:
    return (
        ~cells["clump"]
        & (cells["convexity"] > _MIN_CONVEXITY)
        & (cells["anisometry"] < _MAX_ANISOMETRY)
        & (cells["iod_um2"] > 0)
    )


def _unevenness(cells: Cells) -> NDArray[Any]:
    """The spread of optical density within a nucleus, against its mean."""
    spread_od = cells["deviation"] / np.maximum(cells["mean"], 1) / np.log(10)
    return spread_od / np.maximum(cells["density_od"], 0.01)


def _check_exposure(tiles: list[ScreenedTile]) -> None:
    clipped = [tile.evidence["white_level"] >= _SATURATED_LEVEL for tile in tiles]
    if sum(clipped) > _MAX_SATURATED_SHARE * len(tiles):
        raise WithheldError(
            f"the blank glass is saturated in {sum(clipped)} of {len(tiles)} images. "
            "Take them again with less light."
        )


def _check_stain(nuclei: Cells) -> None:
    large = nuclei[nuclei["area_um2"] > _NUCLEUS_UM2]
    if len(large) and np.quantile(large["ring_od"], 0.75) > _MAX_CYTOPLASM_OD:
        raise NotFeulgenError(
            "the cytoplasm is stained, so this is not a Feulgen slide. "
            "If it is a Pap slide, analyse it with analysis.stain=pap."
        )
    if (nuclei["peak_od"] > _BLACK_OD).sum() > _MAX_SATURATED_SHARE * len(nuclei):
        raise WithheldError(
            "the nuclei are too dark for the camera to measure. Check the staining."
        )


def _is_reference(cells: Cells, is_alone: Mask, settings: DnaSettings) -> Mask:
    """Epithelial nuclei of the diploid peak. Leukocytes help to find it, but may stain less."""
    stain = np.log(np.maximum(cells["iod_um2"], 1e-3))
    peak = _lowest_peak(stain[is_alone & (cells["kind"] != KINDS.index(Kind.JUNK))])
    is_epithelial = cells["kind"] == KINDS.index(Kind.EPITHELIAL)
    is_reference = is_alone & is_epithelial & (np.abs(stain - peak) < _PEAK_WIDTH)
    if is_reference.sum() < settings.min_reference_cells:
        raise WithheldError(
            f"only {is_reference.sum()} reference cells were found, and it takes "
            f"{settings.min_reference_cells}. Scan more of the slide, or prepare it again."
        )
    return is_reference


def _blur_correction(cells: Cells, reference: Cells) -> NDArray[np.float64]:
    """Light that blurs across its edge makes a small, dense nucleus read low.

    The loss goes with density over radius. The reference cells, which all hold the same DNA, show
    how steeply.
    """

    def exposed(nuclei: Cells) -> NDArray[np.float64]:
        return nuclei["density_od"].astype(np.float64) / np.sqrt(nuclei["area_um2"])

    known = exposed(reference) - exposed(reference).mean()
    slope = known @ np.log(reference["iod_um2"]) / max(known @ known, 1e-9)
    return np.exp(np.clip(-slope, 0, _MAX_BLUR_SLOPE) * exposed(cells))


def _lowest_peak(stain: NDArray[Any]) -> float:
    """Not the highest, which on a very abnormal slide is the aneuploid stemline."""
    if not len(stain):
        return 0.0
    ordered = np.sort(stain)
    beyond = np.searchsorted(ordered, ordered + _PEAK_WIDTH)
    neighbours = beyond - np.arange(len(ordered))
    first = int(np.argmax(neighbours >= neighbours.max() / 4))
    start = first + int(neighbours[first : beyond[first]].argmax())
    return float(np.median(ordered[start : beyond[start]]))


def _robust_cv(values: NDArray[Any]) -> float:
    """From the quartiles, so that a few overlaps or fragments do not count."""
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75])
    return float((high - low) / 1.349 / middle)
