"""Signing out, amending, refiling, and what the PDF says."""

import io
import shutil
import unicodedata

import pytest
from pypdf import PdfReader

from scanner.store.tiles import current_tiles
from scanner.workflows.importing import analyze_images, resume_import
from scanner.workflows.reanalysis import reanalyze


def text_of(pdf):
    text = " ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages)
    return " ".join(text.replace("\u2068", "").replace("\u2069", "").split())


def report(person, slide_id, **query):
    return text_of(person.get(f"/slides/{slide_id}/report.pdf", **query))


def edit_case(person, barcode, status=None, **changes):
    seen = person.post("/slides/look-up", barcode=barcode)["case"]
    return person.put("/cases", status, barcode=barcode, case=seen | changes, replacing=seen)


def test_what_a_report_needs(pat):
    for finding, cause in [
        ({"category": None}, "needs a category"),
        ({"category": "LSIL", "examined": []}, "what you examined"),
        ({"category": None, "adequacy": "unsatisfactory"}, "needs a reason"),
        ({"category": "HSIL", "adequacy": "unsatisfactory"}, "Only a satisfactory"),
    ]:
        assert cause in pat.sign(2, status=400, **finding)["cause"]
    edit_case(pat, "P1", patient_id=None, birth_date=None)
    assert "two patient identifiers" in pat.sign(2, "LSIL", status=400)["cause"]
    assert pat.get("/slides/2")["reports"] == []


def test_negative_needs_a_whole_scan_or_the_glass(store, pat):
    assert "scant" in pat.sign(3, "NILM", ["gallery", "whole-image"], 400)["cause"]
    pat.sign(3, "NILM", ["glass"])

    file = store.folder / current_tiles(store, 2)[0].path
    intact = file.read_bytes()
    file.write_bytes(intact[:-500])
    assert "damaged" in pat.sign(2, "NILM", status=400)["cause"]


def test_an_abnormal_verdict_stands_in_the_way_of_negative_until_it_is_answered(pat, paul):
    first, second = (card["cell"] for card in pat.get("/slides/2/gallery", count=2))
    paul.post("/verdicts", cell=first, verdict="abnormal")
    assert "abnormal verdict" in pat.sign(2, "NILM", status=400)["cause"]
    pat.post("/verdicts", cell=first, verdict="benign")
    pat.sign(2, "NILM")
    for verdict, stage in ("abnormal", "amend"), (None, "signed"):
        paul.post("/verdicts", cell=second, verdict=verdict)
        assert pat.get("/slides/2")["stage"] == stage


def test_nobody_signs_or_edits_over_what_they_have_not_seen(pat, paul, tess):
    seen = pat.get("/slides/2")
    edit_case(tess, "P1", history="Bleeding")
    assert "case has been edited" in pat.sign(2, "NILM", status=409, seen=seen)["cause"]
    pat.put("/cases", 409, barcode="P1", case={"history": "None"}, replacing=seen["case"])
    seen = pat.get("/slides/2")
    paul.sign(2, "HSIL")
    assert "paul has signed" in pat.sign(2, "NILM", status=409, seen=seen)["cause"]


def test_a_hold_needs_a_second_person(pat, paul):
    pat.post("/slides/2/hold", reason="Small dark cells")
    pat.sign(2, "ASC-H", status=400)
    paul.sign(2, "ASC-H")
    assert pat.get("/slides/2")["hold"] is None


def test_a_signed_report_is_frozen_and_an_amendment_is_a_new_version(store, pat, adam):
    pat.sign(2, "LSIL", comment="Koilocytes.")
    signed = report(pat, 2)
    for words in [
        *("Zoë Müller", "1980-02-01", "007", "G-1", "Riverside Cytology", "Dr Pat", "Koilocytes."),
        *("Low-grade squamous", "3 of 3 tiles", "a ranking, not a diagnosis", "SHA-256"),
        *("Glandular lesions, organisms and the transformation zone", "research and teaching"),
    ]:
        assert words in signed

    adam.put("/lab", name="Renamed", address="")
    pat.post("/verdicts", cell=pat.get("/slides/2/gallery")[5]["cell"], verdict="abnormal")
    (store.folder / current_tiles(store, 2)[0].path).unlink()
    assert report(pat, 2) == signed

    assert "reason" in pat.sign(2, "HSIL", status=400)["cause"]
    assert pat.sign(2, "HSIL", amendment_reason="Seen again")["version"] == 2
    assert all(words in report(pat, 2) for words in ("version 2", "High-grade", "Seen again"))
    assert all(words in report(pat, 2, version=1) for words in ("Superseded", "Low-grade"))


def test_an_unsigned_report_has_pictures_and_no_diagnosis(pat):
    pdf = pat.get("/slides/1/report.pdf")
    assert len(PdfReader(io.BytesIO(pdf)).pages[0].images) == 12
    assert all(words in text_of(pdf) for words in ("Not signed out", "Simulated slide"))
    assert "Interpretation" not in text_of(pdf)


def test_names_print_in_any_script_and_never_as_markup(pat):
    names = [
        "王秀英",
        "山田さくら",
        "김민지",
        "Ольга",
        "Ελένη",
        "Nguyễn",
        "ሰላም",
        "#panic() $x$ *b*",
    ]
    shaped = ["فاطمة", "שרה", "प्रिया", "สมศรี", "செல்வி"]
    edit_case(pat, "P1", patient_name=" ".join(names), history=" ".join(shaped))
    printed = unicodedata.normalize("NFKC", report(pat, 2))
    assert all(name in printed for name in names)
    assert "show as boxes" not in printed
    edit_case(pat, "P1", history="\U0010fffd")
    assert "show as boxes" in report(pat, 2)


@pytest.mark.parametrize(("deed", "more"), [("void", {}), ("reassign", {"barcode": "P9"})])
def test_refiling_is_logged_and_marks_the_report(pat, tess, adam, deed, more):
    pat.sign(2, "NILM")
    tess.post(f"/scans/2/{deed}", 400, reason=" ", **more)
    tess.post(f"/scans/2/{deed}", reason="Wrong label", **more)
    first = pat.post("/worklist")["slides"][0]
    assert (first["slide"], first["stage"], first["result"]) == ("P1", "amend", None)
    assert "Marked for amendment" in report(pat, 2)
    assert {row["slide"] for row in tess.get("/slides")} == {"SIM", "P2", *more.values()}
    (entry,) = adam.post("/audit-log", search=f"{deed} scan")
    assert (entry["person"], entry["details"]["reason"]) == ("tess", "Wrong label")


def test_a_scan_joins_another_only_when_confirmed_and_a_simulated_one_no_patient(tess):
    tess.post("/scans/2/reassign", 409, barcode="P2", reason="Swapped")
    tess.post("/scans/1/reassign", 400, barcode="P2", reason="Swapped", rescan=True)
    assert "simulated" in edit_case(tess, "SIM", 400, patient_name="Ann")["cause"]
    tess.post("/scans/2/reassign", barcode="P2", reason="Swapped", rescan=True)
    assert len(tess.post("/slides/look-up", barcode="P2")["scans"]) == 2


def test_tiles_added_after_signing_bring_the_slide_back_and_a_reanalysis_does_not(
    store, pat, tmp_path
):
    good, other = (store.folder / tile.path for tile in current_tiles(store, 2)[:2])
    (late := tmp_path / "late.jpg").write_bytes(b"cut off")
    analyze_images(store, [good, late], "P3", 0.55)
    edit_case(pat, "P3", patient_id="008", patient_name="Ada Okoye")
    pat.sign(4, "NILM", ["glass"])
    reanalyze(store, ["P3"])
    assert pat.get("/slides/4")["stage"] == "signed"
    shutil.copy(other, late)
    resume_import(store, [good, late], "P3", 0.55)
    assert pat.get("/slides/4")["stage"] == "rescanned"
