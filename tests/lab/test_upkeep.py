"""Backups, checks, moves and deletions."""

import os
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from scanner.errors import StoppedError
from scanner.imaging.codec import decode
from scanner.store.audit import read_log
from scanner.store.backups import back_up, restore
from scanner.store.cases import Case, save_case
from scanner.store.database import DATABASE_NAME, Store
from scanner.store.reports import standing_reports
from scanner.store.slides import get_slide
from scanner.store.tiles import current_tiles
from scanner.workflows.gallery import cell_picture, gallery
from scanner.workflows.scanning import scan_slide
from scanner.workflows.upkeep import check_store


def tile_files(store, result):
    return [store.folder / tile.path for tile in current_tiles(store, result.scan)]


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)


def test_a_restored_store_has_the_same_slides_cells_and_verdicts(
    add_slide, judge, papscan, listing
):
    add_slide("A")
    judge("A")
    assert papscan("backup", "usb").status == 0
    assert papscan("restore", "usb", "--store", "new").status == 0
    for words in (["slides"], ["cells", "A"]):
        assert listing(*words, "--store", "new") == listing(*words)
    assert "All 2 tiles are sound" in papscan("check", "--store", "new").err


def test_a_backup_during_a_scan_is_one_moment_of_it(store, tiny_profile, tmp_path):
    copies = []

    def back_up_midway(activity, done, total):
        if activity == "Screening" and done and not copies:
            copies.append(back_up(store, tmp_path / "usb", "ann"))

    scan_slide(store, tiny_profile(), "S", progress=back_up_midway)
    assert restore(tmp_path / "usb", tmp_path / "new", "ann") == copies[0]
    with Store(tmp_path / "new") as restored, restored.read() as db:
        found = check_store(restored)
        assert (found.sound, found.tiles_checked) == (True, copies[0].tiles)
        assert get_slide(restored, "S").status == "incomplete"
        counted = "SELECT sum(cell_count), (SELECT count(*) FROM cells) FROM screenings"
        promised, present = db.exec_driver_sql(counted).one()
        assert promised == present


def test_a_backup_that_was_cut_short_is_not_restored_and_can_go_on(add_slide, store, papscan):
    add_slide("A")
    stop = threading.Event()
    stop.set()
    with pytest.raises(StoppedError):
        back_up(store, "usb", "ann", stop=stop)
    assert "no finished backup" in papscan("restore", "usb", "--store", "new").err
    assert "2 tiles" in papscan("backup", "usb").err


def test_an_update_follows_additions_and_deletions(add_slide, papscan, listing):
    add_slide("A")
    papscan("backup", "usb")
    add_slide("B", fields=1)
    papscan("delete", "A", "--reason", "consent withdrawn", "--yes")
    assert "--update" in papscan("backup", "usb").err
    assert papscan("backup", "usb", "--update").status == 0
    assert [slide["slide"] for slide in listing("slides", "--store", "usb")] == ["B"]
    assert len(list(Path("usb/tiles").glob("*/*"))) == 1


def test_backing_up_and_restoring_overwrite_nothing(add_slide, store, papscan):
    add_slide("A")
    Path("mine").mkdir()
    Path("mine/thesis.txt").touch()
    assert "neither empty nor a backup" in papscan("backup", "mine", "--update").err
    assert "inside the store" in papscan("backup", store.folder / "usb").err
    papscan("backup", "usb")
    assert "is not empty" in papscan("restore", "usb").err
    assert papscan("reanalyze", "A", "--store", "usb").status == 0
    assert "has been worked in" in papscan("backup", "usb", "--update").err


def test_a_restore_tells_what_the_backup_has_lost(add_slide, papscan, listing):
    add_slide("A")
    papscan("backup", "usb")
    flip_a_bit(next(Path("usb/tiles").glob("*/*")))
    assert papscan("restore", "usb", "--store", "new").status == 1
    assert listing("slides", "--store", "new")[0]["status"] == "incomplete"


def test_a_backup_from_a_newer_program_is_refused(papscan):
    papscan("backup", "usb")
    with closing(sqlite3.connect(Path("usb", DATABASE_NAME))) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '99'")
    assert "newer papscan" in papscan("restore", "usb", "--store", "new").err
    assert not Path("new").exists()


def test_lost_tiles_are_found_and_keep_the_slide_incomplete_until_repaired(
    add_slide, store, papscan, listing
):
    missing, damaged, _ = tile_files(store, add_slide("A", fields=3))
    before = listing("slides")
    papscan("backup", "usb")
    missing.unlink()
    flip_a_bit(damaged)
    outcome = papscan("check", "--format", "csv")
    assert outcome.status == 1
    assert f"{missing.name},missing" in outcome.out
    assert f"{damaged.name},damaged" in outcome.out
    (slide,) = listing("slides")
    assert (slide["status"], slide["tiles_done"]) == ("incomplete", 1)
    assert papscan("check", "--repair-from", "usb").status == 0
    assert listing("slides") == before


def test_a_moved_store_works_and_still_notices_a_lost_tile(add_slide, store, papscan, listing):
    add_slide("A")
    before = listing("slides")
    store.close()
    shutil.copytree(store.folder, "moved é", copy_function=shutil.copyfile)
    shutil.rmtree(store.folder)
    Path("moved é/tiles/1").touch()
    moved = ("--store", "moved é")
    assert listing("slides", *moved) == before
    assert papscan("export", "A", "--to", "a.tif", *moved).err.endswith("Wrote a.tif.\n")
    next(Path("moved é/tiles/1").iterdir()).unlink()
    Path("moved é/tiles/1").touch()
    assert listing("slides", *moved)[0]["status"] == "incomplete"


def test_deleting_a_slide_is_explicit_logged_and_thorough(
    add_slide, store, papscan, listing, judge
):
    files = tile_files(store, add_slide("A"))
    add_slide("B")
    judge("A")
    save_case(store, "A", Case(patient_name="Marguerite Zielinski"), "ann")
    others = listing("cells", "B")
    assert "Nothing was deleted" in papscan("delete", "A", "--reason", "withdrawn").err
    assert papscan("delete", "A", "--reason", "withdrawn", "--yes").status == 0
    assert listing("cells") == others
    assert not files[0].parent.exists()
    entry = read_log(store)[0]
    assert (entry.action, entry.barcode) == ("delete slide", "A")
    assert entry.details["reason"] == "withdrawn"
    store.close()
    assert b"Zielinski" not in (store.folder / DATABASE_NAME).read_bytes()


def test_a_signed_slide_is_deleted_only_with_a_further_word(add_slide, sign_as_negative, papscan):
    sign_as_negative(add_slide("A"))
    delete = ("delete", "A", "--reason", "old", "--yes")
    assert "signed report" in papscan(*delete).err
    assert papscan(*delete, "--signed-too").status == 0


def test_deleting_only_tiles_keeps_the_gallery_cells_and_report(
    add_slide, store, sign_as_negative, papscan, listing
):
    result = add_slide("A")
    sign_as_negative(result)

    def kept():
        shown = gallery(store, result, 5)
        pictures = [decode(cell_picture(store, s.tile, s.x_px, s.y_px)).astype(int) for s in shown]
        return np.array(pictures), (listing("slides"), listing("cells"), standing_reports(store))

    files, (pictures, records) = tile_files(store, result), kept()
    assert papscan("delete", "A", "--tiles-only", "--reason", "space", "--yes").status == 0
    assert not any(file.exists() for file in files)
    assert np.abs(kept()[0] - pictures).mean() < 1
    assert kept()[1] == records
    assert read_log(store)[0].action == "delete tiles"
    assert papscan("check").status == papscan("export", "A", "--to", "a.geojson").status == 0
    assert "were deleted" in papscan("export", "A", "--to", "a.tif").err
    assert "were deleted" in papscan("reanalyze", "A").err


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_a_new_store_and_its_copies_are_closed_to_strangers(tmp_path):
    before = os.umask(0o022)
    try:
        with Store(tmp_path / "lab") as store:
            back_up(store, tmp_path / "usb", "ada")
        restore(tmp_path / "usb", tmp_path / "again", "ada")
    finally:
        os.umask(before)
    assert {(tmp_path / name).stat().st_mode & 0o777 for name in ("lab", "usb", "again")} == {0o750}
