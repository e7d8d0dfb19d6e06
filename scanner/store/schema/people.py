"""What people recorded: cases, verdicts and the log of who did what."""

from sqlalchemy import JSON, Column, Date, Float, Table, Text

from scanner.store.schema.base import identity, metadata, owner, required, timestamp

cases = Table(
    "cases",
    metadata,
    owner("slide_id", "slides", primary_key=True),
    Column("accession", Text),
    Column("patient_id", Text, index=True),
    Column("patient_name", Text),
    Column("birth_date", Date),
    Column("history", Text),
)

# A verdict is on a place in a tile, not on a cell row, so that it outlives re-analysis.
verdicts = Table(
    "verdicts",
    metadata,
    identity(),
    owner("tile_id", "tiles", index=True),
    required("x_px", Float),
    required("y_px", Float),
    required("verdict", Text, comment="abnormal, benign, not-a-cell, unsure or withdrawn"),
    Column("grade", Text),
    required("person", Text),
    required("role", Text),
    timestamp("given_at"),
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
