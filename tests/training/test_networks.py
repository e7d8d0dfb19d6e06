import cv2
import numpy as np
import pytest

from scanner.classifiers.model import Model
from scanner.classifiers.second_look import CROP_PX, Network, Picture
from scanner.errors import InputError
from scanner.imaging.prepared import prepare
from scanner.jobs import no_progress


@pytest.fixture
def torch(require):
    return require("torch")


@pytest.fixture(scope="module")
def cell():
    """A nucleus at (50, 50), in its cytoplasm."""
    pixels = np.full((100, 100, 3), 240, np.uint8)
    cv2.circle(pixels, (50, 50), 40, (170, 190, 215), -1)
    cv2.circle(pixels, (50, 50), 8, (80, 70, 130), -1)
    return Picture.of(prepare(cv2.GaussianBlur(pixels, (0, 0), 1), 0.55, 0.55))


def test_torch_and_onnx_runtime_agree_on_the_shipped_network(torch, cell):
    from scanner.training.networks import Net

    file = Model.load().files["look-4.onnx"]
    centres_px = np.random.default_rng(0).uniform(30, 70, (5, 2))
    net = Net.large(CROP_PX, 8).load_onnx(file).eval()
    with torch.no_grad():
        in_torch = net(torch.from_numpy(cell.crops(centres_px, CROP_PX))).numpy()
    assert Network(file)(cell, centres_px) == pytest.approx(in_torch, abs=1e-3)
    assert Network(net.to_onnx())(cell, centres_px) == pytest.approx(in_torch, abs=1e-3)


def test_a_failed_fit_stops_the_others(torch):
    from scanner.training.side_by_side import Fit, fit_side_by_side

    finished = []

    def failing(steps, tick):
        raise InputError("It failed.", "Try again.")

    def endless(steps, tick):
        for _ in range(steps):
            tick()
        finished.append(True)
        return {}

    threads = torch.get_num_threads()
    with pytest.raises(InputError, match="It failed"):
        fit_side_by_side([Fit("a", failing, 1), Fit("b", endless, 10**8)], no_progress)
    assert not finished
    assert torch.get_num_threads() == threads
