import io
import sys

import numpy as np
import pytest

from scanner.acquisition.station import open_station
from scanner.cli import main
from scanner.imaging.codec import decode
from scanner.store.cells import list_cells
from scanner.store.database import Store
from scanner.store.scans import earlier_scans
from scanner.store.slides import get_slide
from scanner.store.tiles import current_tiles, read_tile
from scanner.workflows.scanning import resume_scan, scan_slide
from simulators.controllers.direct import DirectController
from simulators.glass import Glass
from simulators.mechanics import Mechanics
from simulators.microscope import VirtualCamera


class Bench:
    """A store and the tiny simulated instrument. Arguments are overrides of its profile."""

    def __init__(self, store, tiny_profile):
        self.store, self._tiny_profile = store, tiny_profile

    def profile(self, *overrides):
        return self._tiny_profile("analysis.second_look=false", *overrides)

    def scan(self, *overrides, slide="A", **options):
        return scan_slide(self.store, self.profile(*overrides), slide, **options)

    def resume(self, *overrides, slide="A", **options):
        return resume_scan(self.store, self.profile(*overrides), slide, **options)

    def station(self, *overrides):
        return open_station(self.profile(*overrides), "A", self.store.folder, None, None)

    def glass(self, *overrides, slide="A"):
        simulator = self.profile(*overrides).simulator
        return Glass(simulator, simulator.seed_for(slide))

    def nuclei_um(self, *overrides):
        truth = self.glass(*overrides).truth()
        return np.column_stack([truth.x_um, truth.y_um])[truth.kind != "junk"]

    def scans(self, slide="A"):
        return earlier_scans(self.store, slide)

    def result(self, slide="A"):
        return get_slide(self.store, slide)

    def tiles(self, slide="A"):
        return current_tiles(self.store, self.scans(slide)[0].id)

    def good_tiles(self, slide="A"):
        return [tile for tile in self.tiles(slide) if tile.good]

    def pixels(self, tile):
        return decode(read_tile(self.store, tile))

    def cells(self, slide="A"):
        return list(list_cells(self.store, slide))

    def cells_um(self, slide="A"):
        return np.array([(cell.x_um, cell.y_um) for cell in self.cells(slide)])

    def defocus_um(self, *overrides):
        glass = self.glass(*overrides)
        return np.array([t.z_um - glass.focus_um(*self.middle_um(t)) for t in self.good_tiles()])

    @staticmethod
    def middle_um(tile):
        return tile.placement((tile.width_px - 1) / 2, (tile.height_px - 1) / 2)

    def assert_tiles_show_their_places(self, *overrides):
        """Against a flawless instrument's pictures of the same glass."""
        tiles = self.good_tiles()
        assert tiles
        with self.station(*overrides) as station:
            for tile in tiles:
                station.scope.move_to(*self.middle_um(tile), 0)
                expected = station.scope.look().pixels.astype(float)
                assert np.abs(self.pixels(tile) - expected).mean() < 4, tile.site_number


@pytest.fixture
def bench(tmp_path, tiny_profile):
    with Store(tmp_path / "store") as store:
        yield Bench(store, tiny_profile)


@pytest.fixture
def other_bench(tmp_path, tiny_profile):
    with Store(tmp_path / "other store") as store:
        yield Bench(store, tiny_profile)


class Motion(list):
    """Each command that reached the virtual motors: the counts of a move, or "stop"."""

    mechanics = None

    def along(self, axis):
        return [counts[axis] for counts in self if counts != "stop" and axis in counts]


@pytest.fixture
def motion(monkeypatch):
    sent, move, stop = Motion(), Mechanics.move, Mechanics.stop

    def moving(mechanics, counts_um):
        sent.append(dict(counts_um))
        sent.mechanics = mechanics
        move(mechanics, counts_um)

    def stopping(mechanics, *axes):
        sent.append("stop")
        stop(mechanics, *axes)

    monkeypatch.setattr(Mechanics, "move", moving)
    monkeypatch.setattr(Mechanics, "stop", stopping)
    return sent


@pytest.fixture
def as_if_real(monkeypatch):
    """The virtual devices claim to be hardware."""
    monkeypatch.setattr(DirectController, "simulated", False)
    monkeypatch.setattr(VirtualCamera, "simulated", False)


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def command(bench, tiny_options, monkeypatch, capfd):
    """Run a command on the bench, in this process. It gives the exit status and all output."""
    monkeypatch.setenv("PAPSCAN_STORE", str(bench.store.folder))

    def run(*words, typed=(), keyboard=Keyboard, tiny=True):
        options = [*tiny_options, "--set=analysis.second_look=false"] if tiny else []
        monkeypatch.setattr(sys, "argv", ["papscan", words[0], *options, *map(str, words[1:])])
        monkeypatch.setattr(sys, "stdin", keyboard("".join(f"{line}\n" for line in typed)))
        with pytest.raises(SystemExit) as ending:
            main()
        code, output = ending.value.code, "".join(capfd.readouterr())
        return (1, output + code) if isinstance(code, str) else (code, output)

    return run
