"""What people recorded: cases, verdicts, signed reports and the log of who did what."""

from sqlalchemy import (
    JSON,
    Column,
    Date,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from scanner.store.schema.base import identity, metadata, owner, required, timestamp

cases = Table(
    "cases",
    metadata,
    owner("slide_id", "slides", primary_key=True),
    Column("accession", Text),
    Column("patient_id", Text, index=True),
    Column("patient_name", Text),
    Column("birth_date", Date, index=True),
    Column("history", Text),
)

# A verdict is on a place in a tile, not on a cell row, so that it outlives re-analysis.
places = Table(
    "places",
    metadata,
    identity(),
    owner("tile_id", "tiles", index=True),
    required("x_px", Float),
    required("y_px", Float),
    sqlite_autoincrement=True,
)

place_cells = Table(
    "place_cells",
    metadata,
    owner("cell_id", "cells", primary_key=True),
    owner("place_id", "places"),
    owner("run_id", "runs", index=True),
    UniqueConstraint("place_id", "run_id"),
    comment="The cell that each run found at a place",
)

verdicts = Table(
    "verdicts",
    metadata,
    identity(),
    owner("place_id", "places", index=True),
    required("verdict", Text, comment="abnormal, benign, not-a-cell, unsure or withdrawn"),
    Column("grade", Text),
    required("person", Text),
    required("role", Text),
    timestamp("given_at"),
    sqlite_autoincrement=True,
)

# A report outlives its run: the scan may be reassigned to a slide that is then deleted.
reports = Table(
    "reports",
    metadata,
    identity(),
    owner("slide_id", "slides"),
    required("version", Integer),
    Column("run_id", Integer, ForeignKey("runs.id", ondelete="SET NULL"), index=True),
    required("person", Text),
    required("adequacy", Text),
    Column("category", Text),
    required("content", JSON, comment="Everything that the PDF says, as it was when signed"),
    timestamp("signed_at"),
    Column("needs_amendment", Text, comment="What has happened since to put it in doubt"),
    UniqueConstraint("slide_id", "version"),
    sqlite_autoincrement=True,
)

report_pictures = Table(
    "report_pictures",
    metadata,
    owner("report_id", "reports", primary_key=True),
    Column("number", Integer, primary_key=True),
    required("jpeg", LargeBinary),
)

holds = Table(
    "holds",
    metadata,
    owner("slide_id", "slides", primary_key=True),
    required("person", Text),
    required("reason", Text),
)

audit_log = Table(
    "audit_log",
    metadata,
    identity(),
    timestamp("at"),
    required("person", Text),
    required("action", Text),
    Column("barcode", Text),
    required("details", JSON, default=dict),
)
