"""A slide's report: gathering what it says, and printing a signed or unsigned one."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from scanner.errors import NotFoundError, StoreError
from scanner.exports.report import render_report
from scanner.store.accounts import get_lab
from scanner.store.barcodes import clean_barcode
from scanner.store.cases import get_case
from scanner.store.database import Store
from scanner.store.provenance import provenance_of
from scanner.store.reports import frozen_content, versions_of
from scanner.store.slides import SlideResult, get_slide
from scanner.workflows.gallery import PICTURE_UM, Shown, cell_picture, gallery, judged

PICTURED_CELLS = 12


def report_pdf(store: Store, barcode: str, version: int | None = None) -> bytes:
    """That version, else the newest, else the machine's findings marked as not signed."""
    versions = versions_of(store, barcode)
    if version is None and not versions:
        return render_report(*gather_content(store, barcode, get_slide(store, barcode)))
    wanted = [one for one in versions if version in (None, one.version)]
    if not wanted:
        raise NotFoundError(
            f"Slide '{barcode}' has no report of version {version}.",
            f"It has been signed {len(versions)} times.",
        )
    content, pictures = frozen_content(store, wanted[0].id)
    standing = {
        "version": wanted[0].version,
        "newest_version": versions[0].version,
        "needs_amendment": wanted[0].needs_amendment,
    }
    return render_report(content | standing, pictures)


def gather_content(
    store: Store, barcode: str, result: SlideResult | None
) -> tuple[dict[str, Any], list[bytes]]:
    """All but the pathologist's finding, as plain data that can be frozen, and its pictures."""
    case = get_case(store, barcode)
    content: dict[str, Any] = {
        "slide": clean_barcode(barcode),
        "lab": asdict(get_lab(store)),
        "case": asdict(case) | {"birth_date": case.birth_date and case.birth_date.isoformat()},
    }
    if result is None:
        return content, []
    places = judged(store, result)
    top = sorted(gallery(store, result, PICTURED_CELLS), key=lambda one: not one.is_abnormal)
    pictured = [(one, _picture(store, one)) for one in top[:PICTURED_CELLS]]
    return content | {
        "result": asdict(result) | {"scanned_at": result.scanned_at.astimezone().isoformat()},
        "provenance": asdict(provenance_of(store, result.scan, result.run)),
        "verdict_counts": Counter(place.verdicts[0].verdict for place in places),
        "picture_um": PICTURE_UM,
        "cells": [_caption(one, result) for one, _ in pictured],
    }, [jpeg for _, jpeg in pictured]


def _picture(store: Store, shown: Shown) -> bytes:
    """Empty if the tile is lost, which the report then says."""
    try:
        return cell_picture(store, shown.tile, shown.x_px, shown.y_px)
    except StoreError:
        return b""


def _caption(shown: Shown, result: SlideResult) -> dict[str, Any]:
    measures = ("score", "area_um2", "dna_index")
    return {name: getattr(shown.cell, name, None) for name in measures} | {
        "verdict": shown.verdicts[0].verdict if shown.verdicts else None,
        "grade": shown.verdicts[0].grade if shown.verdicts else None,
        "other_scan": shown.scan != result.scan,
    }
