"""A pathologist's day in Chromium."""

import csv
import io
import math

from playwright.sync_api import expect
from pypdf import PdfReader

from scanner.store.cases import Case, save_case
from scanner.store.judged import judged_places
from scanner.store.reports import versions_of
from scanner.workflows.scanning import scan_slide

IS_OVER_A_NUCLEUS = """({x, y}) => {
  const canvas = document.querySelector(".slide canvas");
  canvas?.dispatchEvent(new MouseEvent("mousemove", {clientX: x, clientY: y}));
  return canvas?.classList.contains("leaflet-interactive");
}"""


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def expect_captions(page, *verdicts):
    expect(page.locator(".card:not([aria-busy]) .caption b")).to_have_text(list(verdicts))


def test_a_whole_review_without_a_mouse(store, serve, visit):
    page = visit(serve(store).url, "pat")
    expect(page.locator("tbody tr:focus")).to_be_visible()
    expect(page.locator("tr.simulated")).to_contain_text("Simulated")
    expect(page.locator("tr.warning")).to_contain_text("Scant")
    press(page, "/")
    page.keyboard.type("muller p1\n")
    expect(page.locator("tbody tr:only-child:focus")).to_contain_text("Zoë Müller")
    press(page, "Enter")

    expect(page.locator(".review > header")).to_contain_text("HPV positive")
    expect(page.locator(".background a")).to_have_attribute("title", "P2")
    expect(page.locator(".reasons")).to_contain_text("×")  # noqa: RUF001
    expect(page.locator(".reasons li").first).to_be_attached()
    press(page, "4", "b", "n", "u", "z", "z", "a")
    expect_captions(page, "HSIL", "Benign", "Abnormal")

    press(page, "Enter")
    expect(page.locator(".scale")).to_have_text("50 µm")
    expect(page.locator(".leaflet-tile-loaded").first).to_be_attached()
    press(page, "o")
    expect(page.get_by_role("button", name="Outlines")).to_have_attribute("aria-pressed", "false")
    press(page, "m")
    expect(page.locator(".marking")).to_be_visible()
    press(page, "ArrowRight", "ArrowLeft", "2")
    expect_captions(page, "HSIL", "Benign", "Abnormal", "LSIL")
    press(page, "f")
    expect(page.locator(".hint")).to_contain_text("Field 1 of")

    press(page, "s")
    expect(page.get_by_label("Satisfactory for evaluation", exact=True)).to_be_focused()
    expect(page.locator("dialog :checked:not(option)")).to_have_count(0)
    press(page, "Space", "Tab", *["ArrowDown"] * 4, "Tab", "Space", *["Tab"] * 7)
    page.keyboard.type("<b>See me</b>")
    press(page, "Tab", "Space", "Enter")
    expect(page.locator(".banner.good")).to_contain_text("High-grade")
    with page.expect_download() as saved:
        press(page, "p")
    assert "<b>See me</b>" in PdfReader(saved.value.path()).pages[0].extract_text()
    press(page, "j")
    expect(page.locator("h1")).to_have_text("Worklist")

    (report,) = versions_of(store, "P1")
    assert (report.category, report.person) == ("HSIL", "pat")
    assert "LSIL" in [place.grade for place in judged_places(store, report.scan, report.run)]


def test_amending_querying_and_exporting(store, serve, visit, pat):
    save_case(store, "P2", Case("G-2", "7", "<img src=x onerror=fail()>"), "tess")
    pat.post("/verdicts", cell=pat.get("/slides/3/gallery")[2]["cell"], verdict="unsure")
    pat.sign(3, "LSIL", comment="First thoughts")
    page = visit(f"{serve(store).url}/#/cells", "paul")
    page.get_by_label("Flagged only").uncheck()
    page.get_by_label("Verdict").select_option("unsure")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("tbody tr:only-child")).to_contain_text("Unsure")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save as CSV").click()
    (row,) = csv.DictReader(io.StringIO(saved.value.path().read_text("utf-8-sig")))

    page.locator("tbody tr").click()
    expect(page.locator(".inspector")).to_contain_text(f"Cell {row['cell']}")
    expect(page.locator("h1")).to_have_text("<img src=x onerror=fail()>")
    page.get_by_role("button", name="Benign").click()
    expect_captions(page, "Unsure ≠")

    page.get_by_role("button", name="Amend").click()
    expect(page.get_by_label("Comment")).to_have_value("First thoughts")
    for label in ("(NILM)", "Gallery", "have checked"):
        page.get_by_label(label).check()
    page.get_by_label("Reason for amending").fill("Reactive")
    page.get_by_role("button", name="Sign the amendment").click()
    expect(page.locator("dialog .problem")).to_contain_text("Examine the glass")
    page.get_by_label("Glass slide").check()
    page.get_by_role("button", name="Sign the amendment").click()
    expect(page.get_by_role("button", name="Version 2")).to_be_visible()

    page.get_by_role("button", name="Export").click()
    page.get_by_label("GeoJSON").check()
    with page.expect_download() as saved:
        press(page, "Enter")
    assert saved.value.suggested_filename == "P2.geojson"


def test_a_verdict_never_looks_saved_when_it_is_not_nor_lands_out_of_sight(
    store, profile, serve, visit
):
    page = visit(serve(store, profile).guest_link("SIM"))
    expect(page.locator(".banner.simulated")).to_be_visible()
    expect(page.locator(".scale")).not_to_be_empty()
    page.route("**/api/verdicts", lambda route: route.abort(), times=1)
    press(page, "a")
    expect(page.locator(".notice")).to_contain_text("not saved")
    expect_captions(page)

    press(page, "Enter")
    expect(page.locator(".scale")).to_have_text("50 µm")
    expect(page.locator(".leaflet-tile-loaded").first).to_be_attached()
    press(page, "Shift+ArrowLeft", "Shift+ArrowLeft", "a")
    expect(page.locator(".notice")).to_contain_text("out of view")
    press(page, "b", "g")
    expect_captions(page, "Benign")
    expect(page.locator(".notice")).to_contain_text("middle of the field")
    press(page, "l")
    expect(page.locator(".card")).to_have_count(60)


def test_a_click_on_the_slide_chooses_the_nucleus_there(store, serve, visit, pat):
    first, *others = pat.get("/slides/1/gallery", count=500)

    def offset_px(card):
        return [(card[axis] - first[axis]) / 0.55 for axis in ("x_um", "y_um")]

    def room_px(card):
        rest = (one for one in (first, *others) if one is not card)
        return min(math.dist(offset_px(card), offset_px(one)) for one in rest)

    in_view = [card for card in others[30:] if max(map(abs, offset_px(card))) < 120]
    target = max((card for card in in_view if card["kind"] != "junk"), key=room_px)
    page = visit(serve(store).guest_link("SIM"))
    page.locator(".card").first.click()
    expect(page.locator(".scale")).to_have_text("50 µm")
    box, (x_px, y_px) = page.locator(".slide").bounding_box(), offset_px(target)
    at = {"x": box["x"] + box["width"] / 2 + x_px, "y": box["y"] + box["height"] / 2 + y_px}
    page.wait_for_function(IS_OVER_A_NUCLEUS, arg=at, polling=100)
    page.mouse.click(**at)
    expect(page.locator(".inspector")).to_contain_text(f"Cell {target['cell']}")
    expect(page.locator(".card")).to_have_count(31)


def test_the_dna_plots_lead_to_cells(store, tiny_profile, serve, visit):
    specimen = ("simulator.specimen.abnormal_share=0.1", "simulator.specimen.leukocyte_share=0.2")
    scan_slide(store, tiny_profile("analysis.stain=feulgen", *specimen), "F1")
    page = visit(serve(store).guest_link("F1"))
    lowest = page.locator(".dna circle").first
    lowest.dispatch_event("click")
    expect(page.locator(".inspector")).to_contain_text(f"Cell {lowest.get_attribute('data-cell')}")
    page.get_by_role("button", name="DI 1 to 1.125").press("Enter")
    expect(page.locator(".range")).to_have_text("DI 1 to 1.125")
    assert set(page.locator(".caption").all_inner_texts()) in ({"DI 1.0", "DI 1.1"}, {"DI 1.0"})
