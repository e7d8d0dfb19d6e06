"""What the machine found: runs, their cells, and each run's summary."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Computed,
    Float,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    text,
)

from scanner.features.names import FEATURES
from scanner.store.schema.base import identity, metadata, owner, required, timestamp

MILLIONTHS = tuple(f"{name}_e6" for name in FEATURES)
"""Where features are stored: SQLite packs an integer into half the bytes of a float."""

model_files = Table(
    "model_files",
    metadata,
    Column("model_sha256", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    required("content", LargeBinary),
)

runs = Table(
    "runs",
    metadata,
    identity(),
    owner("scan_id", "scans", index=True),
    required("settings", JSON),
    required("model_sha256", Text),
    required("software_version", Text),
    timestamp("started_at"),
    sqlite_autoincrement=True,
)

screenings = Table(
    "screenings",
    metadata,
    owner("run_id", "runs", primary_key=True),
    owner("tile_id", "tiles", primary_key=True, index=True),
    Column("problem", Text, comment="Why the tile could not be screened"),
    required("cell_count", Integer),
    required("evidence", JSON),
    required("shift_x_um", Float, default=0.0, comment="Added to the tile's placement"),
    required("shift_y_um", Float, default=0.0),
)

cells = Table(
    "cells",
    metadata,
    identity(),
    owner("run_id", "runs"),
    owner("tile_id", "tiles", index=True),
    required("x_px", Float),
    required("y_px", Float),
    required("kind", Text),
    required("score", Float),
    required("cascade_score", Float),
    Column("second_score", Float),
    required("clump", Boolean),
    Column("dna_index", Float),
    required("outline", LargeBinary, comment="As scanner.store.outlines packs it"),
    *(Column(name, Float, Computed(f"{name}_e6 / 1e6", persisted=False)) for name in FEATURES),
    *(required(name, Integer) for name in MILLIONTHS),
    Index(None, "run_id", "score"),
    sqlite_autoincrement=True,
)

# Apart from the wide cell rows, so that summing up a slide rewrites kilobytes, not the run.
marks = Table(
    "marks",
    metadata,
    owner("cell_id", "cells", primary_key=True),
    owner("run_id", "runs"),
    required("duplicate", Boolean, default=False),
    required("flagged", Boolean, default=False),
    Column("gallery_rank", Integer),
    Column("score", Float, comment="A flagged cell's own, to rank the flags of all slides"),
    Index("ix_marks_flags", "score", "run_id", sqlite_where=text("score IS NOT NULL")),
    Index(None, "run_id", "flagged"),
    Index("ix_marks_gallery", "run_id", "gallery_rank", sqlite_where=text("gallery_rank > 0")),
)

summaries = Table(
    "summaries",
    metadata,
    owner("run_id", "runs", primary_key=True),
    required("status", Text),
    required("tiles_planned", Integer),
    required("tiles_done", Integer),
    required("cells", Integer),
    required("epithelial", Integer),
    required("flagged", Integer),
    required("priority", Float),
    required("notes", JSON, comment="Sentences that explain the status"),
    required("details", JSON),
    timestamp("finished_at"),
)
