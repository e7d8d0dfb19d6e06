"""The page's commands on a few real fields, with training cut to a few steps."""

import csv
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from scanner.classifiers.model import Model
from scanner.store.cases import Case, save_case
from scanner.store.database import Store
from scanner.store.terms import Verdict
from scanner.store.tiles import current_tiles
from scanner.store.verdicts import give_verdict, place_at
from scanner.training import fitting, public_sets
from scanner.workflows.importing import analyze_images

STEPS = "--steps=2"


@pytest.fixture(scope="module")
def fields(real_data):
    """One field from each of three groups, with normal and abnormal nuclei."""
    mixed = [
        f for f in public_sets.cric(real_data) if min(f.abnormal.sum(), (~f.abnormal).sum()) > 7
    ]
    return list({field.group: field for field in mixed}.values())[:3]


@pytest.fixture
def lab(reader, fields, tmp_path, monkeypatch):
    """Labelled images, as new to the model as their bytes can tell."""
    monkeypatch.setenv("PAPSCAN_STORE", str(tmp_path / "store"))
    Path("labelled").mkdir()
    rows = ["image,x,y,label,slide"]
    for number, field in enumerate(fields):
        Path(f"labelled/{number}.jpg").write_bytes(field.read() + b"\0")
        for (x, y), abnormal in zip(field.points_px, field.abnormal, strict=True):
            rows.append(f"{number}.jpg,{x},{y},{'HSIL' if abnormal else 'NILM'},S{number}")
    Path("labelled/points.csv").write_text("\n".join(rows))
    return rows


def figures(outcome):
    return {row["figure"]: row["value"] for row in json.loads(outcome.out)}


def judge_in_store(fields):
    with Store(None, create=True) as store:
        for number, field in enumerate(fields):
            result = analyze_images(store, [f"labelled/{number}.jpg"], f"S{number}", 0.27)
            (tile,) = current_tiles(store, result.scan)
            for side, verdict in ((True, Verdict.ABNORMAL), (False, Verdict.BENIGN)):
                for x_px, y_px in field.points_px[field.abnormal == side][:12].tolist():
                    place = place_at(store, result.run, *tile.placement(x_px, y_px))
                    give_verdict(store, place, verdict, "pathologist")


def copy_some_public_data(real_data, fields):
    grey = public_sets.cervix93(real_data, "test")[:1]
    thin = [
        field for side in (False, True) for field in public_sets.lbc(real_data, abnormal=side)[::70]
    ]
    for field in fields + grey + thin:
        copy = "data" / field.path.relative_to(real_data)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(field.path, copy)
    names = {field.path.name for field in fields + grey} | {"image"}
    for table in ("cric/cells.csv", "cervix93/nuclei.csv"):
        lines = (real_data / table).read_text().splitlines()
        Path("data", table).write_text("\n".join(x for x in lines if x.split(",")[0] in names))
    with (
        zipfile.ZipFile(real_data / "herlev.zip") as whole,
        zipfile.ZipFile("data/herlev.zip", "w") as few,
    ):
        for cell in [name for name in whole.namelist() if name.endswith(".BMP")][::150]:
            for name in (cell, cell.replace(".BMP", "-d.bmp")):
                few.writestr(name, whole.read(name))


def test_every_command(reader, require, real_data, fields, lab, monkeypatch):
    require("torch")
    monkeypatch.setattr(fitting, "_SIMULATED_TILES", 1)
    judge_in_store(fields)
    copy_some_public_data(real_data, fields)
    for barcode, folder, count in (("N1", "NL_3", 3), ("A1", "HSIL_6", 6)):
        Path(barcode).mkdir()
        for image in sorted((real_data / "lbc" / folder).iterdir())[:count]:
            Path(barcode, image.name).write_bytes(image.read_bytes() + b"\0")
        reader.run("analyze", barcode, "--slide", barcode, "--um-per-px=0.42")
    Path("diagnoses.csv").write_text("barcode,diagnosis\nN1,NILM\nA1,HSIL\n")

    add = {"train": [STEPS, "--format=json"], "evaluate": ["--format=json"]}
    outcomes = reader.follow("docs/models.md", add=add)

    tuned = figures(outcomes["train labelled --um-per-px 0.27 --out our-model"])
    assert tuned["Abnormal nuclei"] == sum(field.abnormal.sum() for field in fields)
    assert tuned["AP"] == pytest.approx(tuned["AP before tuning"], abs=0.1)
    assert 20 <= figures(outcomes["train --out from-verdicts"])["Abnormal nuclei"] <= 36
    ours, shipped = Model.load(Path("our-model")), Model.load()
    assert ours.card.name == "our-model"
    assert ours.files["look-1.onnx"] != shipped.files["look-1.onnx"]
    assert b"S0" not in b"".join(ours.files[name] for name in ours.files if name.endswith("json"))
    assert Path("our-model/evaluation/misses.png").stat().st_size > 10_000

    rebuilt = Model.load(Path("rebuilt"))
    assert rebuilt.files.keys() == shipped.files.keys()
    again = figures(outcomes["evaluate data --model rebuilt"])
    assert again == {figure.figure: figure.value for figure in rebuilt.card.figures}
    assert figures(outcomes["evaluate diagnoses.csv"])["Slide AUC"] == 1

    # S0 taught the model. So did its image, under any barcode; and its patient has another slide.
    own = "--set=analysis.model=our-model"
    reader.run("analyze", "labelled/0.jpg", "--slide=COPY", "--um-per-px=0.27", own)
    reader.run("analyze", "N1", "--slide=KIN", "--um-per-px=0.42", own)
    with Store(None) as store:
        for barcode in ("S0", "KIN"):
            save_case(store, barcode, Case(patient_id="P1"), "technician")
    Path("used.csv").write_text("barcode,diagnosis\nCOPY,HSIL\nKIN,normal\n")
    assert "learned from COPY, KIN" in reader.run("evaluate", "used.csv").err
    Path("mixed.csv").write_text("barcode,diagnosis\nN1,normal\nKIN,normal\n")
    assert "with one model" in reader.run("evaluate", "mixed.csv").err


def test_a_missed_case_is_listed(reader, lab, real_data):
    image = sorted((real_data / "lbc" / "NL_3").iterdir())[0]
    Path("new.jpg").write_bytes(image.read_bytes() + b"\0")
    reader.run("analyze", "new.jpg", "--slide=007", "--um-per-px=0.42")
    Path("known.csv").write_text("Slide;Result\n007;LSIL\n")
    rows = list(
        csv.DictReader(reader.run("evaluate", "known.csv", "--format=csv").out.splitlines())
    )
    assert [row["value"] for row in rows if row["figure"] == "Sensitivity"] == ["0.0"]
    assert rows[-1]["figure"].startswith("Missed: 007 (LSIL, scant)")
    Path("known.csv").write_text("Slide;Result\n7;LSIL\n")
    assert "row 2: The store has no slide '7'" in reader.run("evaluate", "known.csv").err


@pytest.mark.parametrize(
    ("keep", "said"),
    [
        (lambda row: "HSIL" not in row, "Too few labels are abnormal: 0"),
        (lambda row: "NILM" not in row, "Too few labels are normal: 0"),
        (lambda row: "S0" not in row, "come from 2 slides"),
    ],
)
def test_poor_labels_are_refused(reader, require, lab, keep, said):
    require("torch")
    Path("labelled/points.csv").write_text("\n".join(filter(keep, lab)))
    outcome = reader.run("train", "labelled", "--um-per-px=0.27", "--out=model")
    assert outcome.status == 1
    assert said in outcome.err
    assert not Path("model").exists()


def test_a_model_is_never_overwritten(reader, require, lab):
    require("torch")
    assert "not empty" in reader.run("train", "labelled", "--um-per-px=0.27", "--out=labelled").err
