import re
from pathlib import Path

from PIL import Image

from scanner.store.database import Store
from scanner.store.scans import create_scan, scans_of
from scanner.tiles import Site


def test_it_can_be_rerun_with_the_same_result_and_leaves_the_labs_store_alone(
    papscan, tiny_options, tmp_path, monkeypatch
):
    monkeypatch.setenv("PAPSCAN_STORE", str(tmp_path / "lab"))
    first, second = (papscan("demo", *tiny_options) for _ in range(2))
    assert (first.returncode, second.returncode) == (0, 0), first.stderr + second.stderr
    assert "Slide DEMO (simulated)" in second.stderr

    def without_numbers(done):
        return [line.split()[1:] for line in done.stdout.splitlines()]

    assert without_numbers(first) == without_numbers(second)
    picture = Path(re.search("pictured in (.*)", second.stderr)[1])
    with Image.open(picture) as sheet:
        assert min(sheet.size) > 500
    assert len(list((picture.parent / "tiles").rglob("*.jpg"))) == 9
    assert not (tmp_path / "lab").exists()


def test_it_never_replaces_a_real_slide(papscan, tiny_options, tmp_path):
    with Store(tmp_path) as store:
        create_scan(store, "DEMO", [Site(1, 0, 0)])
        done = papscan("demo", *tiny_options, "--store", tmp_path)
        assert done.returncode == 1
        assert "already has a slide 'DEMO'" in done.stderr
        assert [scan.simulated for scan in scans_of(store, "DEMO")] == [False]
