"""A model's networks come in members: one without each fold of the labels, and one with them all.

Screening uses them together. Measuring uses, for each image, only those that never saw it.
"""

import hashlib
import json
from collections.abc import Collection, Iterable
from pathlib import PurePath

from scanner.classifiers.model import Model

FOLDS = (1, 2, 3)
MEMBERS = (*FOLDS, 4)
GLANCE, LOOK, SEEN = "glance.onnx", "look.onnx", "seen.json"
_DIGITS = 16


def member_file(part: str, member: int) -> str:
    name = PurePath(part)
    return f"{name.stem}-{member}{name.suffix}"


def members_of(model: Model) -> list[int]:
    return [member for member in MEMBERS if member_file(LOOK, member) in model.files]


def with_only(model: Model, members: Collection[int]) -> Model:
    others = {member_file(LOOK, member) for member in MEMBERS if member not in members}
    return Model({name: file for name, file in model.files.items() if name not in others})


def fingerprint(content: bytes | str) -> str:
    """Of an image file or a slide's name, so that a model's folder spells out no barcode."""
    data = content.encode() if isinstance(content, str) else content
    return shortened(hashlib.sha256(data).hexdigest())


def shortened(sha256: str) -> str:
    return sha256[:_DIGITS]


def seen_by(model: Model, member: int) -> frozenset[str]:
    """The fingerprints of all that a member learned from."""
    return model.read(member_file(SEEN, member), lambda text: frozenset(json.loads(text)))


def seen_file(fingerprints: Iterable[str]) -> bytes:
    return json.dumps(sorted(fingerprints)).encode() + b"\n"
