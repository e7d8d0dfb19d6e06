"""Signing a slide out. A person gives every word of the diagnosis; the machine only checks it."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection

from scanner.errors import InputError
from scanner.store import audit
from scanner.store.accounts import Account, get_lab
from scanner.store.barcodes import slide_id_of
from scanner.store.cases import Case, read_case
from scanner.store.database import Store
from scanner.store.doubts import ConflictError
from scanner.store.reports import Hold, add_hold, add_report, read_hold, read_versions
from scanner.store.scans import get_scan
from scanner.store.schema.base import now
from scanner.store.slides import SlideResult
from scanner.store.terms import Adequacy, Category, Examined, Verdict
from scanner.store.tiles import current_tiles, verify_tiles
from scanner.vocabulary import Status
from scanner.workflows.gallery import Shown, judged
from scanner.workflows.reporting import gather_content
from scanner.workflows.review import shown_result


@dataclass(frozen=True)
class Finding:
    """The pathologist's part of a report."""

    adequacy: Adequacy
    category: Category | None = None
    examined: frozenset[Examined] = frozenset()
    adequacy_note: str = ""
    """Quality notes or, unless it is satisfactory, the reason."""
    specimen: str = ""
    transformation_zone: bool | None = None
    other_findings: str = ""
    comment: str = ""
    amendment_reason: str = ""


@dataclass(frozen=True)
class Seen:
    """What was on the signer's screen. If any of it has changed since, nothing is signed."""

    case: Case
    run: int | None
    version: int = 0
    """Of the newest report, or 0."""


def sign_out(store: Store, barcode: str, finding: Finding, signer: Account, seen: Seen) -> int:
    """Freeze a report, or its next version, and return the version.

    A simulated slide has no patient: its report is for practice, and says so.
    """
    result = shown_result(store, barcode)
    if not (result and result.simulated):
        _check_identities(store, seen.case)
    _check_form(finding, is_amendment=seen.version > 0, has_scan=result is not None)
    if finding.category is Category.NILM and Examined.GLASS not in finding.examined:
        _check_scan_is_whole(store, result)
    content, pictures = gather_content(store, barcode, result)
    signed_at, version = now(), seen.version + 1
    content["finding"] = asdict(finding) | {
        "examined": [e for e in Examined if e in finding.examined]
    }
    content |= {"signer": signer.full_name, "signed_at": signed_at.astimezone().isoformat()}

    with store.write() as db:  # nobody else writes meanwhile, so the checks hold when it commits
        slide_id = slide_id_of(db, barcode)
        _check_nothing_changed(db, slide_id, shown_result(store, barcode), seen)
        _check_hold(read_hold(db, slide_id), signer)
        if result and finding.category in (Category.NILM, None):
            _check_no_abnormal_cell(judged(store, result), signer)
        add_report(
            db,
            slide_id,
            pictures,
            version=version,
            run_id=seen.run,
            person=signer.username,
            adequacy=finding.adequacy,
            category=finding.category,
            content=content,
            signed_at=signed_at,
        )
        audit.record(
            db, signer.username, "amend" if seen.version else "sign out", barcode, version=version
        )
    return version


def hold_for_second_review(store: Store, barcode: str, person: str, reason: str) -> None:
    """Keep a slide from being signed by this person; another pathologist must do it."""
    if not reason.strip():
        raise InputError("No reason was given.", "Tell the second reviewer what to look for.")
    with store.write() as db:
        slide_id = slide_id_of(db, barcode)
        if hold := read_hold(db, slide_id):
            raise ConflictError(f"{hold.person} has put it on hold already.", "Open it again.")
        add_hold(db, slide_id, Hold(person, reason.strip()))
        audit.record(db, person, "hold for second review", barcode)


def _check_identities(store: Store, case: Case) -> None:
    if case.identifiers < 2:
        raise InputError(
            "A report needs two patient identifiers.",
            "Enter at least two of the name, the birth date and the patient ID in the case.",
        )
    if not get_lab(store).name:
        raise InputError("A report needs the lab's name.", "An administrator can enter it.")


def _check_form(finding: Finding, *, is_amendment: bool, has_scan: bool) -> None:
    if finding.adequacy is Adequacy.SATISFACTORY:
        if finding.category is None:
            raise InputError("A satisfactory slide needs a category.", "Choose one.")
    elif finding.category is not None:
        raise InputError(
            "Only a satisfactory slide has a category.",
            "Any abnormal cell makes a slide satisfactory; otherwise leave the category out.",
        )
    elif not finding.adequacy_note.strip():
        raise InputError(f"A slide that is {finding.adequacy} needs a reason.", "Enter it.")
    if not finding.examined and finding.adequacy is not Adequacy.REJECTED:
        raise InputError("The report must say what you examined.", "Choose at least one.")
    if not has_scan and finding.examined - {Examined.GLASS}:
        raise InputError("The slide has no scan to examine.", "Examine the glass, or scan it.")
    if is_amendment and not finding.amendment_reason.strip():
        raise InputError("An amendment needs a reason.", "Say what changed, and why.")


def _check_scan_is_whole(store: Store, result: SlideResult | None) -> None:
    """The files are checked too, since they may have been damaged after they were screened."""
    if result is None or result.status is not Status.COMPLETE:
        fault = result.status if result else "missing"
    elif get_scan(store, result.scan).pruned_at:
        return
    else:
        standing = {tile.id for tile in current_tiles(store, result.scan)}
        if not any(tile.id in standing for tile in verify_tiles(store, result.scan)):
            return
        fault = "missing tiles that were deleted or damaged"
    raise InputError(
        f"The scan is {fault}, so it cannot show that the slide is negative.",
        "Examine the glass and record that, or have the slide scanned again.",
    )


def _check_nothing_changed(
    db: Connection, slide_id: int, result: SlideResult | None, seen: Seen
) -> None:
    versions = read_versions(db, slide_id)
    if len(versions) != seen.version:
        change = f"{versions[0].person} has signed it" if versions else "its reports have changed"
    elif read_case(db, slide_id) != seen.case:
        change = "its case has been edited"
    elif (result.run if result else None) != seen.run:
        change = "it has been scanned, analysed or refiled"
    else:
        return
    raise ConflictError(
        f"Nothing was signed: since you opened the slide, {change}.", "Open it again to see."
    )


def _check_hold(hold: Hold | None, signer: Account) -> None:
    if hold and hold.person == signer.username:
        raise InputError("You put this slide on hold.", "Another pathologist must sign it.")


def _check_no_abnormal_cell(places: list[Shown], signer: Account) -> None:
    """The signer may overrule a colleague, but only on a cell that they have judged too."""
    overruling = {(signer.username, Verdict.BENIGN), (signer.username, Verdict.NOT_A_CELL)}
    unanswered = sum(
        place.is_abnormal and not any((g.person, g.verdict) in overruling for g in place.verdicts)
        for place in places
    )
    if unanswered:
        raise InputError(
            f"An abnormal verdict stands on {unanswered} of this slide's cells, "
            "so it is neither negative nor unsatisfactory.",
            "Choose an abnormal category, or give those cells your own verdict first.",
        )
