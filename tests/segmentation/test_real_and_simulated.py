"""Segmentation and the shipped cascades on whole fields."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from scanner.classifiers.cascade import Cascade, cascade_file
from scanner.classifiers.model import SHIPPED
from scanner.features.names import FEATURES
from scanner.imaging.codec import decode
from scanner.imaging.prepared import prepare
from scanner.screening.measuring import find_and_measure
from scanner.training import public_sets, scoring
from scanner.training.examples import simulated_tile
from scanner.vocabulary import KINDS, Stain


def shipped(stain):
    return Cascade.from_json((SHIPPED / cascade_file(stain)).read_bytes(), FEATURES)


def screened(field):
    image = prepare(decode(field.path.read_bytes()), field.um_per_px, 0.55)
    found = find_and_measure(image)
    kind, score = shipped(Stain.PAP).classify(found.features)
    return scoring.Scored(field, image.to_source(found.centres_px), score, kind == 0)


def test_crics_nuclei_get_objects_of_their_own(real_data):
    results = [screened(field) for field in public_sets.cric(real_data)[::4]]
    assert scoring.share_found(results) > 0.95
    assert scoring.objects_per_nucleus(results) < 8


def test_a_pale_enlarged_nucleus_is_found_in_the_company_of_dark_ones(real_data):
    pale_then_dark = ("213.jpg", "079.jpg", "081.jpg", "082.jpg")
    fields = [decode((real_data / "cric/images" / name).read_bytes()) for name in pale_then_dark]
    image = prepare(np.vstack(fields), public_sets.CRIC_UM_PER_PX, 0.55)
    nucleus_px = image.from_source(np.array([616, 568]))
    off_px, _ = KDTree(find_and_measure(image).centres_px).query(nucleus_px)
    assert off_px * 0.55 < scoring.REACH_UM


def test_grey_fields_from_a_lab_that_was_never_learned(real_data):
    results = [screened(field) for field in public_sets.cervix93(real_data, "test")]
    assert scoring.share_found(results) > 0.92
    assert scoring.detection_f(results) > 0.68


@pytest.mark.parametrize("stain", Stain)
def test_the_shipped_cascade_fits_todays_objects(stain):
    """This fails when segmentation or a feature changes and the cascade is not fitted again."""
    image, true_px, truth = simulated_tile(stain, 100)
    found = find_and_measure(image)
    kind, score = shipped(stain).classify(found.features)
    cells = ((true_px > 20) & (true_px < 2028)).all(axis=1) & (truth.kind != "junk")
    off_px, nearest = KDTree(found.centres_px).query(true_px[cells])
    assert (off_px * 0.55 < 3).mean() > 0.95
    assert (np.array(KINDS)[kind[nearest]] == truth.kind[cells]).mean() > 0.8
    abnormal = truth.abnormal[cells]
    assert scoring.auc(score[nearest][abnormal], score[nearest][~abnormal]) > 0.93
