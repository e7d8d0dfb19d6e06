"""A folder of real fields, laid side by side on the glass like words on a page."""

from __future__ import annotations

import math
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image
from natsort import natsorted, ns
from numpy.typing import NDArray

from drivers.errors import DeviceError
from simulators.view import Floats, Image, View

Bytes = NDArray[np.uint8]

_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
_MAX_PIXELS = 40_000_000
_MAX_SIDE_UM = 40_000.0
_CACHE_BYTES = 64_000_000
_APRON_UM = 20.0
"""Round each image, its edge fades into blank glass over this distance."""
_WHITE = 224
"""The level that each image's own background is brought to, with room for highlights."""


class Place(NamedTuple):
    image: str
    """Its path within the folder."""
    x_px: float
    y_px: float


class Photos:
    """A layer. Images are read when they come into view, and only the latest are kept."""

    blur_um = 0.0  # They have been through a lens already.

    def __init__(
        self,
        folder: Path,
        um_per_px: float,
        centre_um: tuple[float, float],
        camera_um_per_px: float,
    ) -> None:
        self._um_per_px = um_per_px
        self._paths = _find(folder)
        self.names = [path.relative_to(folder).as_posix() for path in self._paths]
        sizes_px = np.array([_size_px(path) for path in self._paths])
        self._sizes_um = sizes_px * um_per_px
        corners_um = _lay_out(self._sizes_um)
        self.size_um: Floats = (corners_um + self._sizes_um).max(axis=0)
        if self.size_um.max() > _MAX_SIDE_UM:
            raise DeviceError(
                f"The images in {folder} need {self.size_um.max() / 1000:.0f} mm of glass.",
                f"Check simulator.um_per_px, or use fewer: {_MAX_SIDE_UM / 1000:.0f} mm fit.",
            )
        self._corners_um = corners_um - self.size_um / 2 + centre_um
        mounted_px = (self._sizes_um + 2 * _APRON_UM) / max(um_per_px, camera_um_per_px)
        largest_bytes = 3 * math.ceil(mounted_px.prod(axis=1).max())
        self._mounted = lru_cache(max(_CACHE_BYTES // largest_bytes, 4))(self._mount)

    @property
    def origins_um(self) -> Floats:
        """The centre of each image's top-left pixel."""
        return self._corners_um + self._um_per_px / 2

    def locate(self, point_um: Floats) -> Place | None:
        within_um = point_um - self._corners_um
        for index in np.flatnonzero(((within_um >= 0) & (within_um < self._sizes_um)).all(axis=1)):
            x_px, y_px = within_um[index] / self._um_per_px - 0.5
            return Place(self.names[index], float(x_px), float(y_px))
        return None

    def near(self, view: View) -> Photos:
        return self

    def transmittance(self, view: View) -> Image:
        canvas = np.full((view.height_px, view.width_px, 3), _WHITE, np.uint8)
        um_per_texel = max(round(view.um_per_px, 9), self._um_per_px)
        centres_um = self._corners_um + self._sizes_um / 2
        half_spans_um = (self._sizes_um / 2 + _APRON_UM) @ np.abs(view.axes) / view.um_per_px
        for index in np.flatnonzero(view.touches(centres_um, half_spans_um)):
            shift = (view.origin_um - self._corners_um[index]) / um_per_texel - 0.5
            to_texels = np.column_stack([view.axes / um_per_texel, shift + _apron(um_per_texel)])
            _paste(canvas, self._mounted(index, um_per_texel), to_texels)
        return canvas * np.float32(1 / _WHITE)

    def _mount(self, index: int, um_per_texel: float) -> Bytes:
        pixels, scale = _read(self._paths[index]), self._um_per_px / um_per_texel
        if min(pixels.shape[:2]) * scale < 1:
            return np.full((1, 1, 3), _WHITE, np.uint8)
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return _with_apron(_balanced(pixels), _apron(um_per_texel))


def _find(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise DeviceError(f"{folder} is not a folder.", "Correct simulator.images.")
    paths = [
        path
        for path in folder.rglob("[!.]*")
        if path.suffix.lower() in _SUFFIXES and not path.is_dir()
    ]
    if not paths:
        raise DeviceError(
            f"{folder} holds no images.", f"Name a folder of {', '.join(_SUFFIXES)} files."
        )
    return natsorted(paths, alg=ns.PATH | ns.IGNORECASE)


def _size_px(path: Path) -> tuple[int, int]:
    too_large = DeviceError(
        f"{path} has over {_MAX_PIXELS // 10**6} megapixels.", "Screen it with papscan analyze."
    )
    try:
        with PIL.Image.open(path) as image:
            width, height = image.size
    except PIL.Image.DecompressionBombError:
        raise too_large from None
    except OSError:
        raise _unreadable(path) from None
    if width * height > _MAX_PIXELS:
        raise too_large
    return width, height


def _read(path: Path) -> np.ndarray:
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    except (OSError, cv2.error):
        pixels = None
    if pixels is None:
        raise _unreadable(path)
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def _unreadable(path: Path) -> DeviceError:
    return DeviceError(f"{path} is not a readable image.", "Replace it, or take it out.")


def _lay_out(sizes_um: Floats) -> Floats:
    """Top-left corners, in rows that make about a square."""
    gap_um = 2 * _APRON_UM + 2
    line_um = math.sqrt((sizes_um + gap_um).prod(axis=1).sum())
    corners_um = []
    x_um = y_um = bottom_um = 0.0
    for width_um, height_um in sizes_um:
        if x_um and x_um + width_um / 2 > line_um:
            x_um, y_um = 0.0, bottom_um + gap_um
        corners_um.append((x_um, y_um))
        x_um, bottom_um = x_um + width_um + gap_um, max(bottom_um, y_um + height_um)
    return np.array(corners_um)


def _balanced(pixels: np.ndarray) -> Bytes:
    """Take out the lamp that the image was made under, since the virtual one lights it now."""
    samples = pixels[::8, ::8].reshape(-1, 3).astype(np.float32)
    brightness = samples @ np.ones(3, np.float32)
    white = np.median(samples[brightness >= np.quantile(brightness, 0.8)], axis=0)
    gains = np.diag(_WHITE / np.maximum(white, 1e-3))
    return np.asarray(cv2.convertScaleAbs(cv2.transform(pixels, gains)), np.uint8)


def _apron(um_per_texel: float) -> int:
    return int(_APRON_UM / um_per_texel)


def _with_apron(pixels: Bytes, apron: int) -> Bytes:
    """Cytoplasm that the edge cuts fades out beyond it. Nuclei, being small and dark, do not."""
    framed = np.full(np.add(pixels.shape, (2 * apron, 2 * apron, 0)), _WHITE, np.uint8)
    framed[apron : apron + pixels.shape[0], apron : apron + pixels.shape[1]] = pixels
    fade = np.linspace(0, 1, apron + 1, dtype=np.float32)[:-1, None, None] ** 2
    for turns in range(4):
        side = np.rot90(framed, turns)
        edge = side[apron : apron + apron // 8 + 1].max(axis=0, keepdims=True)  # past dead rows
        edge = cv2.dilate(edge, np.ones((1, apron // 2 | 1), np.uint8))
        edge = cv2.blur(edge, (apron | 1, 1))
        side[:apron] = _WHITE + 0.5 + fade * (edge.astype(np.float32) - _WHITE)
    return framed


def _paste(canvas: Bytes, texels: Bytes, to_texels: Floats) -> None:
    """Where the two grids are parallel, moving by up to half a pixel spares all interpolation."""
    snapped = np.rint(to_texels + 1e-3)
    parallel = np.abs(to_texels - snapped)[:, :2].max() < 1e-6
    axes, shift = np.hsplit(snapped if parallel else to_texels, [2])
    height, width = texels.shape[:2]
    corners = np.linalg.solve(axes, [[0, width, 0, width], [0, 0, height, height]] - shift)
    left, top = np.maximum(corners.min(axis=1), 0).astype(int)
    right, bottom = np.maximum(corners.max(axis=1) + 1, 0).astype(int)
    covered = canvas[top:bottom, left:right]
    if covered.size:
        cv2.warpAffine(
            texels,
            np.hstack([axes, shift + axes @ [[left], [top]]]),
            covered.shape[1::-1],
            covered,
            cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if parallel else cv2.INTER_CUBIC),
            cv2.BORDER_TRANSPARENT,
        )
