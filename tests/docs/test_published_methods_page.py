import csv
from pathlib import Path

import pytest
from PIL import Image

from scanner.cli.published import Study
from scanner.training.cells import estimators
from scanner.training.studies import chankong
from tests.published.samples import drawn_cell, few_cells, lab_folder, save

PAGE = "docs/published-methods.md"


@pytest.mark.filterwarnings("ignore:Best performing initialization")
def test_every_command_on_a_few_cells(reader, real_data, require, monkeypatch):
    for name in ("torch", "transformers", "skl2onnx"):
        require(name)
    # Shorter grids keep this quick.
    monkeypatch.setattr(estimators, "_GAMMAS", (0.1,))
    monkeypatch.setattr(chankong, "_COUNTS", [9])
    monkeypatch.setattr(chankong, "_VARIANTS", [("fcm", 9), ("watershed", 9)])
    few_cells(real_data, Path("data"))
    lab_folder(Path("labelled"))
    save(Path("cells/large.png"), drawn_cell(33)[0])
    save(Path("fields/1.png"), drawn_cell()[0])
    quick = {"study devaraj": ["--folds=2", "--epochs=1"], "study": ["--folds=2"]}
    outcomes = reader.follow(PAGE, add=quick)

    listing = next(each.out for text, each in outcomes.items() if text.startswith("classify"))
    assert "large.png,suspect" in listing
    for study in Study:
        folder = Path(f"study-{study}")
        with (folder / "comparison.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))
        assert rows[0]["measure"] in outcomes[f"study {study} --data data"].out
        for row in rows:
            assert float(row["its_protocol"].rstrip("%")) >= 0
            assert float(row["grouped_split"].rstrip("%")) >= 0
        assert min(Image.open(path).width for path in folder.glob("*.png")) > 600
