"""Setting the workstation up, and a technician's day, in Chromium."""

import threading

from playwright.sync_api import expect

from scanner.store.cases import get_case
from scanner.store.database import Store
from scanner.store.scans import scans_of
from scanner.store.slides import get_slide
from scanner.store.tiles import current_tiles
from scanner.web.desk import Job


def click(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def type_into_dialog(page, first, *others):
    page.keyboard.type(first)
    for text in others:
        page.keyboard.press("Tab")
        page.keyboard.type(text)
    page.keyboard.press("Enter")


def choose_password(page, password):
    page.get_by_label("New password").fill(password)
    page.get_by_label("The same again").fill(password)
    page.keyboard.press("Enter")


def test_from_the_first_link_to_a_colleague_signed_in(tmp_path, serve, visit, person):
    with Store(tmp_path) as empty:
        page = visit(serve(empty).first_link())
        for label, text in ("Lab's name", "Lab"), ("full name", "Ada O"), ("User name", "ada"):
            page.get_by_label(label).fill(text)
        choose_password(page, person.password)
        page.get_by_role("link", name="Accounts").click()
        click(page, "New account")
        type_into_dialog(page, "tess", "Tess T", " ")
        colleague = visit(page.get_by_label("One-time link").input_value())
        choose_password(colleague, person.password)
        expect(colleague.locator("#bar nav").first.locator("a")).to_have_text(["Scan", "Cases"])
        click(colleague, "Log off")
        expect(colleague.locator("h1")).to_have_text("Sign in")

        click(page, "Close")
        page.get_by_role("link", name="Audit log").click()
        expect(page.locator("tbody tr").first).to_contain_text("Sign off")
        page.get_by_role("link", name="API").click()
        page.get_by_text("/api/verdicts").click()
        expect(page.locator("details[open]")).to_contain_text('"not-a-cell"')


def test_steering_calibrating_scanning_stopping_and_resuming(
    store, tiny_profile, serve, visit, monkeypatch
):
    may_go_on, report = threading.Event(), Job.progress

    def pause_after_five_tiles(job, activity, done, total):
        report(job, activity, done, total)
        while (activity, done) == ("Scanning", 5) and not (
            job.stop.is_set() or may_go_on.wait(0.05)
        ):
            pass

    monkeypatch.setattr(Job, "progress", pause_after_five_tiles)
    url = serve(store, tiny_profile()).url
    page = visit(url, "tess")
    expect(page.get_by_label("Barcode")).to_be_focused()
    for key in ("Escape", "l"):
        page.keyboard.press(key)
    expect(page.locator(".live")).to_contain_text("Sharpness")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".place")).to_contain_text("X 100")
    page.keyboard.press("l")
    click(page, "Calibrate")
    click(page, "Calibrate")
    expect(page.locator(".job")).to_contain_text("Calibrated: 0.55")

    page.get_by_label("Barcode").fill("0042")
    click(page, "Scan")
    expect(page.locator(".job")).to_contain_text("5 of 9")
    page.close()

    page = visit(url, "tess")
    expect(page.locator(".job")).to_contain_text("left")
    expect(page.locator(".map rect.waiting").first).to_be_visible()
    click(page, "Stop")
    expect(page.locator(".job .chip").first).to_have_text("Incomplete")
    may_go_on.set()
    scan = get_slide(store, "0042").scan
    first, second = current_tiles(store, scan)[:2]
    (store.folder / first.path).unlink()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    page.get_by_label("Barcode").press("Enter")
    expect(page.locator(".map rect.bad")).to_have_count(1)
    page.locator(".map rect.taken").first.click()
    click(page, "Resume")
    expect(page.locator(".job")).to_contain_text("Tiles9 of 9")
    expect(page.locator(".legend")).to_contain_text("9 taken0 bad")
    assert second.id not in [tile.id for tile in current_tiles(store, scan)]

    with page.expect_response(f"**/api/scans/{scan + 1}/fields"):
        click(page, "Rescan")
    assert len(scans_of(store, "0042")) == 2


def test_typing_importing_and_refiling_cases(store, serve, visit, tmp_path):
    page = visit(f"{serve(store).url}/#/cases", "tess")
    click(page, "New case")
    type_into_dialog(page, "P7")
    page.get_by_label("Patient's name").fill("王秀英")
    page.get_by_label("Birth date").fill("1975-06-30")
    click(page, "Save")
    expect(page.locator("tbody tr").first).to_contain_text("王秀英1975-06-30")

    worklist = tmp_path / "worklist.csv"
    worklist.write_text("Barcode;Name;Date of birth\r\n008;Ann Lee;01/02/1980\r\n", "utf-8-sig")
    click(page, "Import worklist")
    page.get_by_label("File").set_input_files(worklist)
    click(page, "Import")
    expect(page.locator("dialog .problem")).to_contain_text("“day first”")
    page.get_by_label("A date like").select_option(label="Day first")
    click(page, "Import")
    expect(page.locator(".notice")).to_have_text("Imported 1 case.")
    assert str(get_case(store, "008").birth_date) == "1980-02-01"

    for barcode, deed, typed in ("P2", "Reassign", ["P7", "Wrong"]), ("P1", "Void", ["Cracked"]):
        page.get_by_role("cell", name=barcode, exact=True).click()
        expect(page.locator("aside h1")).to_have_text(barcode)
        click(page, deed)
        type_into_dialog(page, *typed)
        expect(page.locator("aside")).to_contain_text("No scan")
        expect(page.locator("dialog")).to_have_count(0)
    assert (get_slide(store, "P7").scan, scans_of(store, "P1")) == (3, [])
