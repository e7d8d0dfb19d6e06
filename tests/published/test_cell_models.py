import json
import re
import zipfile

import numpy as np
import pytest
from typer.testing import CliRunner

from scanner.classifiers.cell_methods import CellMethod
from scanner.classifiers.cell_model import CellModel, pool
from scanner.classifiers.second_look import open_session
from scanner.cli import app
from scanner.errors import InputError, ModelError
from scanner.training.cells.fitting import Task
from scanner.training.cells.labelled import Described
from scanner.workflows.classifying import classify_cells
from tests.published.samples import drawn_cell, lab_folder, save

WIDTHS = {"chankong": 9, "camargo": 348, "su": 28, "dinov2": 804}


def papscan(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return lab_folder(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="module")
def train(require):
    require("skl2onnx")
    return require("scanner.training.cells.training").train


@pytest.fixture(scope="module")
def model(train, lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    train(CellMethod.CHANKONG_LDA, lab, 0.201).files.save(folder)
    return folder


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("method", [each for each in CellMethod if each.family in WIDTHS])
def test_the_saved_file_classifies_as_the_fitted_classifier_does(method, count, train, require):
    rng = np.random.default_rng(0)
    numbers = np.arange(90) % count
    shifts = rng.normal(0, 0.3, (count, WIDTHS[method.family]))[numbers]
    rows = rng.normal(5 + shifts, 1).astype(np.float32)
    cells = Described(rows[:45], numbers[:45].astype(str), np.arange(45) % 2)
    fitted = Task(method, {name: name for name in "012"}).fit(cells)
    file = require("scanner.training.cells.export").export(fitted.estimator, rows[:2])
    session = open_session(file)
    results = session.run(None, {session.get_inputs()[0].name: rows})
    if method.classifier == "svm":
        assert results[0].tolist() == fitted.estimator.predict(rows).tolist()
    else:
        assert results[-1] == pytest.approx(fitted.estimator.predict_proba(rows), abs=2e-3)


@pytest.mark.parametrize("method", ["chankong-svm", "su-c45", "dinov2"])
def test_a_lab_trains_on_its_folders_and_classifies_new_cells(
    method, train, lab, tmp_path, require
):
    if method == "dinov2":
        require("transformers")
    model = train(CellMethod(method), lab, 0.201)
    assert model.card.cells == {"benign": 6, "suspect": 6}
    assert model.card.figures_from == "On 12 cells left out by group"
    save(tmp_path / "1.png", drawn_cell(15, seed=10)[0])
    save(tmp_path / "2.png", drawn_cell(33, seed=11)[0])
    assert [row.label for row in classify_cells(model, [tmp_path], 0.201)] == ["benign", "suspect"]


def test_smear_net_learns_and_is_saved_whole(require):
    torch = require("torch")
    fit_smear_net = require("scanner.training.cells.smear_net").fit_smear_net
    classes = np.arange(8) % 2
    pictures = np.random.default_rng(0).random((8, 2, 96, 96), np.float32)
    pictures[classes == 1, 1, 30:66, 30:66] = 2
    net = fit_smear_net(pictures, classes, 10, lambda *_: None).train()
    assert net.predict(pictures).tolist() == classes.tolist()
    session = open_session(
        require("scanner.training.cells.export").export(net.eval(), pictures[:2])
    )
    (chances,) = session.run(None, {session.get_inputs()[0].name: pictures[:1]})
    assert chances == pytest.approx(net(torch.from_numpy(pictures[:1])).detach().numpy(), abs=1e-4)


def test_outputs_of_one_class_add_up():
    classes, chances = pool(["x", "y", "x"], np.array([[0.3, 0.4, 0.3]]))
    assert dict(zip(classes, chances[0], strict=True)) == {"x": 0.6, "y": 0.4}


def test_each_bad_picture_is_listed_with_its_cause(model, tmp_path):
    rgb = drawn_cell(33)[0]
    save(tmp_path / "grey.png", rgb[..., 1])
    save(tmp_path / "blank.png", np.full_like(rgb, 240))
    save(tmp_path / "tiny.png", rgb[:2, :2])
    save(tmp_path / "field.jpg", np.tile(rgb, (8, 8, 1)))
    (tmp_path / "cut.png").write_bytes((tmp_path / "grey.png").read_bytes()[:500])
    result = papscan("classify", tmp_path, "--model", model, "--um-per-px=0.201", "--format=json")
    rows = {row["image"]: row["label"] or row["problem"] for row in json.loads(result.stdout)}
    assert result.exit_code == 1
    assert rows["grey.png"] == "suspect"
    assert "blank" in rows["blank.png"]
    assert "size of one cell" in rows["tiny.png"]
    assert "papscan analyze" in rows["field.jpg"]
    assert "damaged" in rows["cut.png"]


def test_pictures_are_brought_to_the_models_scale(model, tmp_path):
    save(tmp_path / "half.png", drawn_cell(32)[0][::2, ::2])
    loaded = CellModel.load(model)
    assert classify_cells(loaded, [tmp_path], 0.402)[0].label == "suspect"
    for um_per_px in (None, 0, 5, float("nan")):
        with pytest.raises(InputError, match="--um-per-px"):
            classify_cells(loaded, [tmp_path], um_per_px)


@pytest.mark.parametrize("name", ["card.json", "classifier.onnx"])
def test_a_damaged_model_is_refused(model, tmp_path, name):
    CellModel.load(model).files.save(tmp_path)
    (tmp_path / name).write_bytes(b"nonsense")
    with pytest.raises(ModelError, match=f"{name} is damaged.*train --method"):
        CellModel.load(tmp_path)


def test_training_never_overwrites_a_model(model, lab):
    with pytest.raises(InputError, match="not empty"):
        papscan("train", lab, "--method=su-lr", "--um-per-px=0.201", "--out", model)


@pytest.mark.parametrize(
    ("pictures", "cause"),
    [
        ([], "no image"),
        (["1.png"], "no class's folder"),
        (["a/1.png"], "only one class"),
        (["a/1.png", "b/1.png"], "too few cells"),
    ],
)
def test_a_misshapen_training_folder_is_shown_the_layout(train, tmp_path, pictures, cause):
    for name in pictures:
        save(tmp_path / name, drawn_cell()[0])
    with pytest.raises(InputError, match=f"(?s){cause}.*DIR/CLASS/PATIENT/"):
        train(CellMethod.SU_LR, tmp_path, 0.201)


@pytest.mark.parametrize(("study", "layout"), [("camargo", "A-B-NNN.BMP"), ("su", "cric/images/")])
@pytest.mark.parametrize("state", ["missing", "empty", "junk", "other content"])
def test_a_misshapen_data_folder_is_shown_the_layout(tmp_path, study, layout, state):
    data = tmp_path / "data"
    if state != "missing":
        (data / "cric").mkdir(parents=True)
    if state == "junk":
        (data / "herlev.zip").write_text("junk")
        (data / "cric" / "cells.csv").write_text("a,b\n1,2\n")
    if state == "other content":
        zipfile.ZipFile(data / "herlev.zip", "w").close()
        (data / "cric" / "cells.csv").write_text("image,x,y,label,group\nlost.jpg,1,2,NILM,1\n")
    with pytest.raises(InputError, match=re.escape(layout)):
        papscan("study", study, "--data", data, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
