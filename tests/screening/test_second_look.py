import math
import pickle
import shutil

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from skimage import data as photos

from scanner.classifiers.model import SHIPPED, Model
from scanner.errors import ModelError
from scanner.imaging.codec import decode, encode
from scanner.profile.analysis import AnalysisSettings
from scanner.profile.loading import load_profile
from scanner.screening.familiarity import why_unfamiliar
from scanner.screening.recipe import Recipe
from scanner.screening.tile import screen_tile
from scanner.store.cells import list_cells
from scanner.store.database import Store
from scanner.summary.triage import priority
from scanner.training import public_sets, scoring
from scanner.training.examples import simulated_tile
from scanner.training.screened import recipes_of, screen_fields, strangers_to
from scanner.vocabulary import SUSPICIOUS_PRIORITY, Stain
from scanner.workflows.importing import analyze_images
from scanner.workflows.scanning import scan_slide
from simulators.glass import Glass


@pytest.fixture(scope="module")
def recipe():
    return Recipe.load(AnalysisSettings())


@pytest.fixture(scope="module")
def cric(real_data):
    return public_sets.cric(real_data)[::5]


def out_of_fold(fields, recipe):
    return screen_fields(recipes_of(strangers_to(fields, recipe), recipe), "", lambda *_: None)


def verdict(recipe, images, um_per_px):
    tiles = [
        screen_tile(encode(np.ascontiguousarray(each))[0], um_per_px, recipe) for each in images
    ]
    return why_unfamiliar([tile.evidence for tile in tiles])


def test_the_shipped_model_is_small_and_says_what_it_is():
    model = Model.load()
    assert sum(map(len, model.files.values())) < 5_000_000
    assert "No real whole slide has been tested" in " ".join(model.card.notes)
    assert not any("Cervix93" in line for line in model.card.data)


def test_on_groups_that_it_never_saw_it_beats_a_cascade_that_did(recipe, cric):
    alone = Recipe.load(AnalysisSettings(second_look=False))
    with_look, without = (scoring.average_precision(out_of_fold(cric, r)) for r in (recipe, alone))
    assert with_look > max(0.5, without)


def test_held_out_normal_thin_prep_fields_rarely_get_a_flag(recipe, real_data):
    results = out_of_fold(public_sets.lbc(real_data, abnormal=False)[::4], recipe)
    assert np.mean([each.top_score >= recipe.flag_threshold for each in results]) < 0.05


def test_both_scores_are_kept_and_the_look_can_be_switched_off(recipe, cric):
    arguments = cric[0].read(), cric[0].um_per_px
    on = screen_tile(*arguments, recipe)
    off = screen_tile(*arguments, Recipe.load(AnalysisSettings(second_look=False)))
    looked = np.isfinite(on.second_score)
    assert 0 < looked.sum() < len(looked)
    assert np.isnan(off.second_score).all()
    assert np.array_equal(on.cascade_score, off.score)
    assert np.array_equal(on.score[~looked], off.score[~looked])
    assert np.array_equal(
        screen_tile(*arguments, pickle.loads(pickle.dumps(recipe))).score, on.score
    )


def test_cells_score_on_the_virtual_glass_as_they_do_when_imported(cric, tmp_path):
    images = tmp_path / "images"
    images.mkdir()
    for field in sorted(cric, key=lambda field: -field.abnormal.sum())[2:6]:
        shutil.copy(field.path, images)
    profile = load_profile("simulated", [f"simulator.images={images}", "simulator.um_per_px=0.27"])
    glass = Glass(profile.simulator, seed=0)
    with Store(tmp_path / "store") as store:
        analyze_images(store, [images], "imported", 0.27)
        scan_slide(store, profile, "scanned")
        imported, scanned = (list(list_cells(store, name)) for name in ("imported", "scanned"))
    places = [(glass.locate(cell.x_um, cell.y_um), cell.score) for cell in scanned]

    def on_glass(cell):
        near = (
            score
            for place, score in places
            if place
            and place.image == cell.image
            and math.dist(place[1:], (cell.x_px, cell.y_px)) < 22
        )
        return max(near, default=0)

    changes = [abs(on_glass(cell) - cell.score) for cell in imported if cell.flagged]
    assert len(changes) > 10
    assert np.median(changes) < 0.06


def test_simulated_abnormal_cells_come_first(recipe):
    image, true_px, truth = simulated_tile(Stain.PAP, 102)
    found = screen_tile(encode(image.pixels)[0], image.um_per_px, recipe)
    abnormal = cdist(found.xy_px, true_px[truth.abnormal]).min(axis=1) < 20
    assert abnormal[np.argsort(-found.score)[:10]].all()
    assert priority(found.score, recipe.flag_threshold) > SUSPICIOUS_PRIORITY
    assert priority(found.score[~abnormal], recipe.flag_threshold) < SUSPICIOUS_PRIORITY
    assert why_unfamiliar([found.evidence]) is None


@pytest.mark.parametrize("shape", [(1, 1), (3, 500, 3), (40, 40, 3), (300, 300)])
def test_tiny_and_blank_images_are_harmless(recipe, shape):
    found = screen_tile(encode(np.full(shape, 220, np.uint8))[0], 0.55, recipe)
    assert len(found.score) == 0
    assert why_unfamiliar([found.evidence]) is None


def test_new_labs_are_familiar_in_colour_and_grey(recipe, real_data):
    for fields in (
        public_sets.lbc(real_data, abnormal=True),
        public_sets.cervix93(real_data, "train"),
    ):
        images = [decode(field.read()) for field in fields[:: len(fields) // 5]]
        assert verdict(recipe, images, fields[0].um_per_px) is None


@pytest.mark.parametrize(
    ("factor", "said"), [(3, "too large"), (2, "too large"), (0.5, "too small"), (0.4, "too small")]
)
def test_a_wrong_pixel_size_is_unfamiliar(recipe, cric, factor, said):
    images = [decode(field.read()) for field in cric[:12]]
    assert said in verdict(recipe, images[: 3 if factor > 1 else None], cric[0].um_per_px * factor)


@pytest.mark.parametrize("name", ["immunohistochemistry", "astronaut", "gravel", "feulgen"])
def test_what_is_not_pap_cytology_is_unfamiliar(recipe, name):
    if name == "feulgen":
        pixels = simulated_tile(Stain.FEULGEN, 102)[0].pixels
    else:
        pixels = getattr(photos, name)()
    assert verdict(recipe, [pixels, cv2.flip(pixels, 0), cv2.flip(pixels, 1)], 0.55)


@pytest.mark.parametrize("name", ["look-4.onnx", "familiarity-far.onnx"])
def test_a_damaged_network_is_refused_before_any_slide(tmp_path, name):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:1000])
    with pytest.raises(ModelError, match=f"{name} is damaged"):
        Recipe.load(AnalysisSettings(model=folder))
