"""What a model may learn from: the cells on which a pathologist gave a definite verdict."""

from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet
from sqlalchemy import Connection, select

from scanner.store.cases import CASE_COLUMNS, Case
from scanner.store.database import Store
from scanner.store.schema.glass import scans, sites, tiles
from scanner.store.schema.people import cases, places, verdicts
from scanner.store.terms import Role, Verdict
from scanner.store.verdicts import stands


class Label(NamedTuple):
    tile: int
    x_px: float
    y_px: float
    """In the stored tile."""
    verdict: Verdict
    """Never unsure."""
    grade: str | None
    group: str
    """Shared by all of a patient's slides, and naming nobody. Never split a group."""
    scan: int


def training_labels(store: Store) -> list[Label]:
    """The latest definite verdict that stands on each place, in the order of the tiles.

    Simulated and voided scans are left out, and so are tiles whose files are gone.
    """
    query = (
        select(places, verdicts.c.verdict, verdicts.c.grade, scans.c.slide_id, sites.c.scan_id)
        .select_from(verdicts.join(places).join(tiles).join(sites).join(scans))
        .where(stands(), verdicts.c.role == Role.PATHOLOGIST, verdicts.c.verdict != Verdict.UNSURE)
        .where(~scans.c.simulated, scans.c.voided_at.is_(None))
        .where(scans.c.pruned_at.is_(None), ~tiles.c.lost)
        .order_by(places.c.tile_id, verdicts.c.id)
    )
    with store.read() as db:
        latest = {row.id: row for row in db.execute(query)}
        patient_of = first_slide_of_each_patient(db)
    return [
        Label(
            *(row.tile_id, row.x_px, row.y_px, Verdict(row.verdict), row.grade),
            group=f"patient-{patient_of.get(row.slide_id, row.slide_id)}",
            scan=row.scan_id,
        )
        for row in latest.values()
    ]


def first_slide_of_each_patient(db: Connection) -> dict[int, int]:
    """Slides join through any shared identifier: in a split, too large a group is harmless."""
    patients = DisjointSet()
    first_with: dict[object, int] = {}
    for slide, *values in db.execute(select(cases.c.slide_id, *CASE_COLUMNS)):
        patients.add(slide)
        case = Case(*values)
        for kind in ("patient_id", "name_and_birth", "accession"):
            if key := getattr(case, kind):
                patients.merge(first_with.setdefault((kind, key), slide), slide)
    return {slide: min(slides) for slides in patients.subsets() for slide in slides}
