"""A model: a folder of data files, held in memory so that the store can keep it with each run."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

from scanner.classifiers.card import Card
from scanner.errors import ModelError

SHIPPED = Path(__file__).with_name("shipped")
CARD_FILE = "card.json"
_SUFFIXES = {".json", ".onnx"}
_REMEDY = "Name a folder that `papscan train` wrote, or leave analysis.model unset."

Part = TypeVar("Part")


@dataclass(frozen=True)
class Model:
    files: Mapping[str, bytes]

    @classmethod
    def load(cls, folder: Path | None = None) -> Self:
        """Read a model's folder, by default that of the shipped model."""
        folder = folder or SHIPPED
        if not (folder / CARD_FILE).is_file():
            raise ModelError(f"{folder} is not a model: it has no {CARD_FILE}.", _REMEDY)
        try:
            paths = [path for path in folder.iterdir() if path.suffix in _SUFFIXES]
            return cls({path.name: path.read_bytes() for path in paths})
        except OSError as error:
            raise ModelError(f"The model in {folder} cannot be read: {error}.", _REMEDY) from error

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.files.items():
            (folder / name).write_bytes(content)

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.sha256()
        for name, content in sorted(self.files.items()):
            digest.update(f"{name} {len(content)}\n".encode() + content)
        return digest.hexdigest()

    @cached_property
    def card(self) -> Card:
        return self.read(CARD_FILE, Card.model_validate_json)

    def read(self, name: str, parse: Callable[[bytes], Part]) -> Part:
        """Parse one of the files, or say that it is missing or damaged."""
        if name not in self.files:
            raise ModelError(f"The model has no {name}.", _REMEDY)
        try:
            return parse(self.files[name])
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(
                f"The model's {name} is damaged or of another kind.", _REMEDY
            ) from error
