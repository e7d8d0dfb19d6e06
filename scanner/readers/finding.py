"""The image files among the paths that a user gave, in the order that a person would count them."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from natsort import natsort_keygen, ns

from scanner.errors import ImageError, InputError
from scanner.imaging.codec import suffix_of

_PLAIN_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp")
_TIFF_SUFFIXES = (".tif", ".tiff", ".btf", ".tf8", ".svs")
OPENSLIDE_SUFFIXES = (".ndpi", ".scn", ".mrxs", ".bif", ".svslide", ".dcm")
# Named as unreadable: passing over one of these would make the slide quietly smaller.
_FOREIGN_SUFFIXES = (
    *(".czi", ".nd2", ".lif", ".vsi", ".oir", ".isyntax", ".kfb", ".sdpc"),
    *(".jp2", ".jxl", ".webp", ".heic", ".avif", ".gif", ".ppm", ".pgm", ".dng"),
)
_IMAGE_SUFFIXES = _PLAIN_SUFFIXES + _TIFF_SUFFIXES + OPENSLIDE_SUFFIXES + _FOREIGN_SUFFIXES
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")

MAX_FILES = 50_000

_natural = natsort_keygen(alg=ns.IGNORECASE)


@dataclass(frozen=True)
class Found:
    images: dict[str, Path]
    """By name. Files that share a name get as many of their folders as tell them apart."""
    passed_over: list[Path]


def find_images(paths: Iterable[Path], skipping: Path) -> Found:
    """Search files and folders, but for the folder `skipping`. A file counts once."""
    images: dict[Path, Path] = {}
    others: dict[Path, Path] = {}
    paths = list(paths)
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.", "Check the name.")
        named = not path.is_dir()
        for file in [path] if named else _walk(path, skipping):
            kind = images if _is_image(file, named) else others
            kind.setdefault(Path(os.path.realpath(file)), Path(os.path.abspath(file)))  # noqa: PTH100
            if len(images) + len(others) > MAX_FILES:
                raise InputError(
                    f"{path} has over {MAX_FILES:,} files.", "Give one slide's images at a time."
                )
    if not images:
        raise InputError(
            f"There is no image in {', '.join(map(str, paths[:3]))}.",
            "Give JPEG, PNG, BMP, TIFF or whole-slide files, or a folder of them.",
        )
    ordered = sorted(images.values(), key=lambda file: ([*map(_natural, file.parts)], file))
    return Found(dict(zip(_names(ordered), ordered, strict=True)), list(others.values()))


def printable_name(name: str) -> str:
    """Old disks and archives hold names that are not valid Unicode."""
    return name.encode(errors="replace").decode()


def _walk(folder: Path, skipping: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(
            f"The folder {error.filename} cannot be read: {error.strerror}.",
            "Check its permissions.",
        )

    seen = {skipping}
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = Path(parent).resolve()
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(
            n for n in folders if not n.startswith(".") and n not in _SYSTEM_FOLDERS
        )
        yield from (Path(parent, name) for name in sorted(files))


def _is_image(file: Path, named: bool) -> bool:
    if file.name.startswith("._"):
        return False
    if file.suffix.lower() in _IMAGE_SUFFIXES:
        return True
    if not named or not file.is_file():
        return False
    try:
        with file.open("rb") as stream:
            return bool(suffix_of(stream.read(4)))
    except (OSError, ImageError):
        return False


def _names(files: list[Path]) -> list[str]:
    depths = [1] * len(files)
    while True:
        names = [
            printable_name(Path(*file.parts[-depth:]).as_posix())
            for file, depth in zip(files, depths, strict=True)
        ]
        uses = Counter(names)
        shared = [index for index, name in enumerate(names) if uses[name] > 1]
        if not shared:
            return names
        if all(depths[index] >= len(files[index].parts) for index in shared):
            return [f"{n} ({i + 1})" if uses[n] > 1 else n for i, n in enumerate(names)]
        for index in shared:
            depths[index] += 1
