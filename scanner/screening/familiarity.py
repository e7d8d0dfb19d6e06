"""Do the images look like Pap-stained cells at the stated pixel size?

Each tile gives evidence from a few patches, and the slide's patches decide together.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from scanner.classifiers.second_look import CROP_PX, Network, Picture, Sight, softmax

_MOST_PATCHES = 16
_MOST_A_SIDE, _STEP_PX = 6, 16
_SMALLEST_SIDE_PX = 28
_EMPTY_SPREAD = 0.06
"""A patch whose density varies less than this is bare glass, which any specimen has."""
_DARK_DENSITY = 1.0
_FAMILIAR_SHARE = 0.4
_MOST_SHARES = {Sight.ENLARGED: 0.45, Sight.SHRUNK: 0.27}
"""Less evidence will do for shrinking, since that makes abnormal nuclei look normal."""
_LONE_TILE_LEEWAY = 0.25
_BENEFIT_PATCHES, _MOST_BENEFIT_SHARE = 1.5, 0.35
"""The benefit of the doubt, so that a small field is unfamiliar only if it very clearly is."""
_REASONS = {
    Sight.ENLARGED: "The cells look too large. Check that the stated pixel size is not too big.",
    Sight.SHRUNK: "The cells look too small. Check that the stated pixel size is not too small.",
    Sight.FOREIGN: "The images do not look like Pap-stained cytology. Check the slide and stain.",
}


def tile_evidence(networks: Sequence[Network], half: Picture) -> dict[str, float]:
    """For each `Sight`, by its lower-case name, how many patches looked so."""
    near, far = map(_sights, networks, (half, half.halved()))
    count = min(len(near), len(far))
    patches = count * (near.mean(axis=0) + far.mean(axis=0)) / 2 if count else np.zeros(len(Sight))
    return {sight.name.lower(): round(float(patches[sight]), 3) for sight in Sight}


def why_unfamiliar(evidence: Sequence[Mapping[str, float]]) -> str | None:
    """From every tile's evidence: the cause and remedy, or None if the scores can be trusted."""
    tiles = np.array([[tile.get(sight.name.lower(), 0) for sight in Sight] for tile in evidence])
    if not tiles.any():
        return None
    patches, total = tiles.sum(axis=0), tiles.sum()
    benefit = min(_BENEFIT_PATCHES, _MOST_BENEFIT_SHARE * total)
    leeway = _LONE_TILE_LEEWAY / tiles.any(axis=1).sum()
    misscaled = any(patches[sight] / total > most + leeway for sight, most in _MOST_SHARES.items())
    if patches[Sight.FAMILIAR] + benefit >= _FAMILIAR_SHARE * total and not misscaled:
        return None
    reason = _REASONS[max(_REASONS, key=lambda sight: patches[sight])]
    return f"{reason} The scores cannot be trusted, so a person must look at this slide."


def has_content(crops: NDArray[np.float32]) -> NDArray[np.bool_]:
    green = crops[:, 1]
    return (green.std(axis=(1, 2)) > _EMPTY_SPREAD) | (green.mean(axis=(1, 2)) > _DARK_DENSITY)


def _sights(network: Network, picture: Picture) -> NDArray[np.float64]:
    """The chance of each `Sight`, for a few patches that are not bare glass."""
    picture = _filled_out(picture)
    centres_px = _grid(picture)
    centres_px = centres_px[has_content(picture.crops(centres_px, CROP_PX))]
    spread = np.linspace(0, len(centres_px) - 1, min(len(centres_px), _MOST_PATCHES)).astype(int)
    return softmax(network(picture, centres_px[spread]))


def _filled_out(picture: Picture) -> Picture:
    """A pixel size stated far too small shrinks a whole field to less than a patch: mirror it."""
    sides = picture.pixels.shape[:2]
    if not _SMALLEST_SIDE_PX <= min(sides) < CROP_PX:
        return picture
    padding = [(0, max(0, CROP_PX - side)) for side in sides]
    return picture._replace(pixels=np.pad(picture.pixels, [*padding, (0, 0)], "symmetric"))


def _grid(picture: Picture) -> NDArray[np.float64]:
    """The centres of patches that lie wholly inside the picture."""
    y_px, x_px = (
        np.linspace(
            CROP_PX / 2,
            side - CROP_PX / 2,
            np.clip((side - CROP_PX) // _STEP_PX + 1, 0, _MOST_A_SIDE),
        )
        for side in picture.pixels.shape[:2]
    )
    return np.stack(np.meshgrid(x_px, y_px), axis=-1).reshape(-1, 2)
