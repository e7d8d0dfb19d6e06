"""What was on the glass: slides, their scans, the planned sites and the tiles taken of them."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from scanner.geometry import Transform
from scanner.store.schema.base import Instant, identity, metadata, owner, required, timestamp

# Ids are never reused, so a link or a file name cannot come to mean another patient's slide.
slides = Table(
    "slides",
    metadata,
    identity(),
    required("barcode", Text, unique=True),
    timestamp("created_at"),
    sqlite_autoincrement=True,
)

scans = Table(
    "scans",
    metadata,
    identity(),
    owner("slide_id", "slides", index=True),
    required("imported", Boolean),
    required("simulated", Boolean),
    Column("profile", JSON(none_as_null=True)),
    Column("calibration", JSON(none_as_null=True)),
    Column("layout", JSON(none_as_null=True), comment="The area and grid that its sites lie on"),
    Column("problem", Text, comment="Why the whole scan is incomplete, such as a cut edge"),
    timestamp("started_at"),
    Column("voided_at", Instant),
    Column("pruned_at", Instant, comment="When its tile files were deleted on purpose"),
    sqlite_autoincrement=True,
)

sites = Table(
    "sites",
    metadata,
    identity(),
    owner("scan_id", "scans"),
    required("number", Integer),
    required("x_um", Float),
    required("y_um", Float),
    Column("image", Text),
    required("offset_x_px", Integer),
    required("offset_y_px", Integer),
    Column("problem", Text, comment="Why no tile could be made of it"),
    UniqueConstraint("scan_id", "number"),
)

tiles = Table(
    "tiles",
    metadata,
    identity(),
    owner("site_id", "sites", index=True),
    required("path", Text, comment="Relative to the store, with forward slashes"),
    required("sha256", Text),
    required("size_bytes", Integer),
    required("width_px", Integer),
    required("height_px", Integer),
    *(required(name, Float) for name in Transform._fields),
    Column("fault", Text),
    Column("z_um", Float),
    Column("sharpness", Float),
    Column("exposure_ms", Float),
    Column("reading", JSON(none_as_null=True), comment="What the scan learnt, for resuming it"),
    timestamp("taken_at"),
    required("lost", Boolean, default=False, comment="Its file was found missing or damaged"),
    Index("ix_tiles_lost", "site_id", sqlite_where=text("lost = 1")),
    sqlite_autoincrement=True,
)
