"""CRIC, for the studies that need whole fields."""

from pathlib import Path

from scanner.imaging.codec import suffix_of
from scanner.training.cells.labelled import expecting
from scanner.training.datasets import Field
from scanner.training.public_sets import cric

_LAYOUT = """DIR/cric/images/    the fields
  DIR/cric/cells.csv  a row for each nucleus, with the columns image, x, y, label and group
  where label is NILM for a normal cell, and the fields are of two groups or more"""


def read_cric(data: Path) -> list[Field]:
    with expecting(data, _LAYOUT):
        fields = cric(data)
        for field in fields:
            with field.path.open("rb") as file:
                suffix_of(file.read(4))
        if len({field.group for field in fields}) < 2:
            raise ValueError("it has fewer than two groups")
    return fields
