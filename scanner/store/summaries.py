"""Reading a run for its summary, and writing the summary back."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from scanner.store.database import Store
from scanner.store.places import link_places
from scanner.store.schema.glass import scans, sites, tiles
from scanner.store.schema.results import cells, marks, runs, screenings, summaries
from scanner.store.tiles import Tile, is_current, select_tiles
from scanner.summary.records import Cells, Findings, ScreenedTile, SlideSummary, fields_for
from scanner.vocabulary import KINDS

_KIND_INDEX = " ".join(f"WHEN '{kind}' THEN {index}" for index, kind in enumerate(KINDS))
_KIND_AS_INDEX = f"CASE kind {_KIND_INDEX} END"


def load_cells(store: Store, run_id: int, tile_id: int) -> Cells:
    with store.read() as db:
        return _cells_of(db, run_id, tile_id)


def load_findings(store: Store, run_id: int, loaded: Mapping[int, Cells] | None = None) -> Findings:
    """`loaded` has the cells of any tiles that have been read already, by the tile's id."""
    loaded = loaded or {}
    with store.read() as db:
        scan = db.execute(select(scans).join(runs).where(runs.c.id == run_id)).one()
        plan = db.execute(select(sites).where(sites.c.scan_id == scan.id).order_by("number")).all()
        query = select_tiles().where(sites.c.scan_id == scan.id, is_current())
        current = {row.site_number: Tile.from_row(row) for row in db.execute(query)}
        outcomes = db.execute(select(screenings).where(screenings.c.run_id == run_id))
        outcome_of = {outcome.tile_id: outcome for outcome in outcomes}

        screened, gaps = [], {}
        for site in plan:
            name = site.image or f"tile {site.number} at ({site.x_um:.0f}, {site.y_um:.0f}) um"
            tile = current.get(site.number)
            outcome = outcome_of.get(tile.id) if tile else None
            if tile is None:
                gap = site.problem or "not taken"
            elif tile.lost:
                gap = "its stored file is missing or damaged"
            else:
                gap = tile.fault or (outcome.problem if outcome else "not screened")
            if gap:
                gaps[site.number] = (name, gap)
            if tile and outcome and not outcome.problem:
                found = loaded[tile.id] if tile.id in loaded else _cells_of(db, run_id, tile.id)
                screened.append(_screened(tile, outcome.evidence, found))
    return Findings(screened, len(plan), list(gaps.values()), scan.problem)


def save_summary(store: Store, run_id: int, findings: Findings, summary: SlideSummary) -> None:
    """Replace everything that summing up decides, in one transaction."""
    shifts = [
        {"tile": tile.id, "shift_x_um": x_um, "shift_y_um": y_um}
        for tile, (x_um, y_um) in zip(findings.tiles, summary.shifts_um.tolist(), strict=True)
    ]
    this_run = screenings.c.run_id == run_id
    row = {name: getattr(summary, name) for name in _SUMMARY_COLUMNS}
    with store.write() as db:
        if shifts:
            shift = update(screenings).where(this_run, screenings.c.tile_id == bindparam("tile"))
            db.execute(shift, shifts)
        _save_marks(db, run_id, findings, summary)
        _save_dna(db, findings, summary)
        score = select(cells.c.score).where(cells.c.id == marks.c.cell_id).scalar_subquery()
        flags = update(marks).where(marks.c.run_id == run_id, marks.c.flagged)
        db.execute(flags.values(score=score))
        link_places(db, run_id)
        db.execute(insert(summaries).prefix_with("OR REPLACE").values(run_id=run_id, **row))


_SUMMARY_COLUMNS = [c.name for c in summaries.c if c.name not in ("run_id", "finished_at")]


def _cells_of(db: Connection, run_id: int, tile_id: int) -> Cells:
    rows = db.connection.cursor()
    rows.execute("SELECT json_extract(settings, '$.stain') FROM runs WHERE id = ?", (run_id,))
    fields = fields_for(rows.fetchall()[0][0])
    columns = ", ".join(_KIND_AS_INDEX if name == "kind" else name for name in fields.names or ())
    query = f"SELECT {columns} FROM cells WHERE tile_id = ? AND +run_id = ? ORDER BY id"
    rows.execute(query, (tile_id, run_id))
    return np.array(rows.fetchall(), fields)


def _screened(tile: Tile, evidence: dict[str, float], found: Cells) -> ScreenedTile:
    return ScreenedTile(
        tile.id, tile.placement, tile.width_px, tile.height_px, tile.good, evidence, found
    )


def _save_marks(db: Connection, run_id: int, findings: Findings, summary: SlideSummary) -> None:
    ids = findings.cell_ids
    rank = np.zeros(len(ids), int)
    rank[summary.gallery] = np.arange(1, len(summary.gallery) + 1)
    marked = summary.is_duplicate | summary.is_flagged | (rank > 0)
    columns = (ids, summary.is_duplicate, summary.is_flagged, rank)
    rows = list(zip(*(column[marked].tolist() for column in columns), strict=True))
    db.execute(delete(marks).where(marks.c.run_id == run_id))
    if rows:
        db.exec_driver_sql(
            "INSERT INTO marks (run_id, cell_id, duplicate, flagged, gallery_rank) "
            f"VALUES ({run_id:d}, ?, ?, ?, NULLIF(?, 0))",
            rows,
        )
    # A retake's cells replace those of the take before it.
    replaced = select(tiles.c.id).join(screenings).where(screenings.c.run_id == run_id)
    for tile_id in db.scalars(replaced.where(~is_current())).all():
        db.exec_driver_sql(
            "INSERT INTO marks (run_id, cell_id, duplicate, flagged) "
            "SELECT run_id, id, 1, 0 FROM cells WHERE tile_id = ? AND +run_id = ?",
            (tile_id, run_id),
        )


def _save_dna(db: Connection, findings: Findings, summary: SlideSummary) -> None:
    """On a Feulgen slide a cell's score follows from the whole slide's reference cells."""
    if summary.dna is None or not len(summary.dna.score):
        return
    columns = (summary.dna.dna_index, summary.dna.score, findings.cell_ids)
    db.exec_driver_sql(
        f"UPDATE {cells.name} SET dna_index = ?, score = ? WHERE id = ?",
        list(zip(*(column.tolist() for column in columns), strict=True)),
    )
