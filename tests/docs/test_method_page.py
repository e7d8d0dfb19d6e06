import re
from pathlib import Path

from PIL import Image

from scanner.features.names import FEATURES
from scanner.training.examples import simulated_tile
from scanner.vocabulary import Stain

PAGE = "docs/method.md"


def test_every_command(reader):
    Path("fields").mkdir()
    Image.fromarray(simulated_tile(Stain.PAP, 100)[0].pixels[:800, :800]).save("fields/1.jpg")
    listed = reader.follow(PAGE)["cells A1 --kind epithelial --top 5"].out
    assert listed.count("epithelial") == 5


def test_the_trees_print_as_shown(reader, capfd):
    exec(*reader.blocks(PAGE, "python"), {})
    printed = capfd.readouterr().out
    assert printed.startswith(*reader.blocks(PAGE, "text"))
    assert ": neutrophil (" in printed


def test_every_feature_is_defined():
    text = (Path(__file__).parents[2] / PAGE).read_text(encoding="utf-8")
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", text, re.MULTILINE))
    assert tuple(re.findall(r"`(\w+)`", first_cells)) == FEATURES
