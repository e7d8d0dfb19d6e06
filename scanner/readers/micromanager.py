"""What Micro-Manager records about each frame, in a TIFF tag or in `metadata.txt` beside it."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from scanner.errors import ImageError
from scanner.geometry import Transform
from scanner.readers.sources import Source, believable_size

MAX_SIDECAR_BYTES = 200_000_000

Frame = Mapping[str, Any]
"""One frame's metadata, over its acquisition's summary."""


class Sidecars:
    """Each folder's `metadata.txt`, read once."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, dict[str, Frame]] = {}

    def frames_beside(self, path: Path) -> dict[str, Frame]:
        """The frames in that file's folder, by file name."""
        if path.parent not in self._by_folder:
            self._by_folder[path.parent] = _read_sidecar(path.parent / "metadata.txt")
        return self._by_folder[path.parent]


def with_frame(source: Source, frame: Frame) -> Source:
    size_um = _number(frame, "PixelSizeUm", "PixelSize_um")
    return replace(
        source,
        um_per_px=believable_size(size_um, size_um) or source.um_per_px,
        stage_um=stage_position_um(frame) or source.stage_um,
        axes=_axes(str(frame.get("PixelSizeAffine", ""))),
        positions_planned=int(_number(frame, "Positions") or 0),
    )


def stage_position_um(frame: Frame) -> tuple[float, float] | None:
    x_um, y_um = (_number(frame, f"{a}PositionUm", f"{a}Position_um_Intended") for a in "XY")
    return None if x_um is None or y_um is None else (x_um, y_um)


def bit_depth(frame: Frame) -> int | None:
    return int(_number(frame, "BitDepth") or 0) or None


def _read_sidecar(path: Path) -> dict[str, Frame]:
    if not path.is_file():
        return {}
    with path.open("rb") as stream:
        data = stream.read(MAX_SIDECAR_BYTES)
    if b'"Summary"' not in data or not data.lstrip().startswith((b"{", b"\xef\xbb\xbf{")):
        return {}  # somebody's notes

    from scanner.text import decode_text

    try:
        entries = json.loads(decode_text(data, path.name))
    except ValueError as error:
        raise ImageError(
            "The metadata.txt beside it is damaged or cut off, so its place is unknown.",
            "Copy that file again, or remove it to screen the images as loose fields.",
        ) from error
    summary = entries.pop("Summary")
    return {
        PureWindowsPath(entry.get("FileName", key)).name: summary | entry
        for key, entry in entries.items()
        if key.startswith(("FrameKey-", "Metadata-"))
    }


def _number(frame: Frame, *keys: str) -> float | None:
    for key in keys:
        try:
            if math.isfinite(value := float(frame[key])):
                return value
        except (KeyError, TypeError, ValueError):
            continue
    return None


def _axes(affine: str) -> Transform:
    """The turn and mirroring in "xx;xy;x0;yx;yy;y0", which is all zeros until it is calibrated."""
    terms = affine.split(";")
    measured = Transform(*map(float, terms)) if len(terms) == 6 else Transform()
    return measured.orientation if measured.scale > 0 else Transform()
