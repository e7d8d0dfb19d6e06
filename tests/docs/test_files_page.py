from pathlib import Path

import tifffile
from PIL import Image

from tests.lab.drawing import field

PAGE = "docs/files.md"


def test_every_command(reader):
    Path("fields").mkdir()
    Image.fromarray(field()).save("fields/1.jpg")
    aperio = {"description": "Aperio|MPP = 0.55", "metadata": None}
    tifffile.imwrite("slide.svs", field(), tile=(64, 64), **aperio)
    Path("worklist.csv").write_text(reader.blocks(PAGE, "csv")[0], encoding="utf-8")
    outcomes = reader.follow(PAGE)
    assert outcomes["cells 0042 --top 5"].out.count("1.jpg") == 5
    assert "Cases imported: 2" in outcomes["import-worklist worklist.csv"].err
    assert len(list(Path().glob("0042.*"))) == 5
