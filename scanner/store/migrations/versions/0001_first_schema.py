"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

FEATURES = (
    *("area_um2", "distance_um", "sigma_um", "roundness", "sides", "circularity", "convexity"),
    *("contour_length_um", "compactness", "diameter_um", "radius_um", "rectangularity"),
    *("m11_um4", "m20_um4", "m02_um4", "ia_um4", "ib_um4", "anisometry", "bulkiness"),
    *("structure_factor", "mean", "deviation", "entropy", "anisotropy", "energy"),
    *("correlation", "homogeneity", "contrast", "density_od", "peak_od", "iod_um2", "edge_od"),
    *("redness", "yellowness", "ring_od", "ring_spread_od", "cytoplasm_um", "crowding"),
    *("relative_area", "relative_density"),
)


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _link(table: str, column: str, parent: str, on_delete: str = "CASCADE") -> sa.Constraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], name, ondelete=on_delete)


def upgrade() -> None:
    op.create_table(
        "accounts",
        _required("id", sa.Integer),
        _required("username", sa.Text),
        _required("full_name", sa.Text),
        _required("roles", sa.JSON),
        _required("password_hash", sa.Text),
        _required("active", sa.Boolean),
        _required("created_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_accounts"),
        sa.UniqueConstraint("username", name="uq_accounts_username"),
    )
    op.create_table(
        "audit_log",
        _required("id", sa.Integer),
        _required("at", sa.DateTime),
        _required("person", sa.Text),
        _required("action", sa.Text),
        sa.Column("barcode", sa.Text),
        _required("details", sa.JSON),
        sa.PrimaryKeyConstraint("id", name="pk_audit_log"),
    )
    op.create_table(
        "lab",
        _required("id", sa.Integer),
        _required("name", sa.Text),
        _required("address", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_lab"),
    )
    op.create_table(
        "model_files",
        _required("model_sha256", sa.Text),
        _required("name", sa.Text),
        _required("content", sa.LargeBinary),
        sa.PrimaryKeyConstraint("model_sha256", "name", name="pk_model_files"),
    )
    op.create_table(
        "slides",
        _required("id", sa.Integer),
        _required("barcode", sa.Text),
        _required("created_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_slides"),
        sa.UniqueConstraint("barcode", name="uq_slides_barcode"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "cases",
        _required("slide_id", sa.Integer),
        sa.Column("accession", sa.Text),
        sa.Column("patient_id", sa.Text),
        sa.Column("patient_name", sa.Text),
        sa.Column("birth_date", sa.Date),
        sa.Column("history", sa.Text),
        _link("cases", "slide_id", "slides"),
        sa.PrimaryKeyConstraint("slide_id", name="pk_cases"),
    )
    op.create_index("ix_cases_birth_date", "cases", ["birth_date"])
    op.create_index("ix_cases_patient_id", "cases", ["patient_id"])
    op.create_table(
        "holds",
        _required("slide_id", sa.Integer),
        _required("person", sa.Text),
        _required("reason", sa.Text),
        _link("holds", "slide_id", "slides"),
        sa.PrimaryKeyConstraint("slide_id", name="pk_holds"),
    )
    op.create_table(
        "scans",
        _required("id", sa.Integer),
        _required("slide_id", sa.Integer),
        _required("imported", sa.Boolean),
        _required("simulated", sa.Boolean),
        sa.Column("profile", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("calibration", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("layout", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("problem", sa.Text),
        _required("started_at", sa.DateTime),
        sa.Column("voided_at", sa.DateTime),
        sa.Column("pruned_at", sa.DateTime),
        _link("scans", "slide_id", "slides"),
        sa.PrimaryKeyConstraint("id", name="pk_scans"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_scans_slide_id", "scans", ["slide_id"])
    op.create_table(
        "images",
        _required("scan_id", sa.Integer),
        _required("name", sa.Text),
        _required("file_bytes", sa.Integer),
        _required("width_px", sa.Integer),
        _required("height_px", sa.Integer),
        _required("xx", sa.Float),
        _required("xy", sa.Float),
        _required("x0", sa.Float),
        _required("yx", sa.Float),
        _required("yy", sa.Float),
        _required("y0", sa.Float),
        _link("images", "scan_id", "scans"),
        sa.PrimaryKeyConstraint("scan_id", "name", name="pk_images"),
    )
    op.create_table(
        "runs",
        _required("id", sa.Integer),
        _required("scan_id", sa.Integer),
        _required("settings", sa.JSON),
        _required("model_sha256", sa.Text),
        _required("software_version", sa.Text),
        _required("started_at", sa.DateTime),
        _link("runs", "scan_id", "scans"),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_runs_scan_id", "runs", ["scan_id"])
    op.create_table(
        "sites",
        _required("id", sa.Integer),
        _required("scan_id", sa.Integer),
        _required("number", sa.Integer),
        _required("x_um", sa.Float),
        _required("y_um", sa.Float),
        sa.Column("image", sa.Text),
        _required("offset_x_px", sa.Integer),
        _required("offset_y_px", sa.Integer),
        sa.Column("problem", sa.Text),
        _link("sites", "scan_id", "scans"),
        sa.PrimaryKeyConstraint("id", name="pk_sites"),
        sa.UniqueConstraint("scan_id", "number", name="uq_sites_scan_id_number"),
    )
    op.create_table(
        "reports",
        _required("id", sa.Integer),
        _required("slide_id", sa.Integer),
        _required("version", sa.Integer),
        sa.Column("run_id", sa.Integer),
        _required("person", sa.Text),
        _required("adequacy", sa.Text),
        sa.Column("category", sa.Text),
        _required("content", sa.JSON),
        _required("signed_at", sa.DateTime),
        sa.Column("needs_amendment", sa.Text),
        _link("reports", "run_id", "runs", "SET NULL"),
        _link("reports", "slide_id", "slides"),
        sa.PrimaryKeyConstraint("id", name="pk_reports"),
        sa.UniqueConstraint("slide_id", "version", name="uq_reports_slide_id_version"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_reports_run_id", "reports", ["run_id"])
    op.create_table(
        "summaries",
        _required("run_id", sa.Integer),
        _required("status", sa.Text),
        _required("tiles_planned", sa.Integer),
        _required("tiles_done", sa.Integer),
        _required("cells", sa.Integer),
        _required("epithelial", sa.Integer),
        _required("flagged", sa.Integer),
        _required("priority", sa.Float),
        _required("notes", sa.JSON),
        _required("details", sa.JSON),
        _required("finished_at", sa.DateTime),
        _link("summaries", "run_id", "runs"),
        sa.PrimaryKeyConstraint("run_id", name="pk_summaries"),
    )
    op.create_table(
        "tiles",
        _required("id", sa.Integer),
        _required("site_id", sa.Integer),
        _required("path", sa.Text),
        _required("sha256", sa.Text),
        _required("size_bytes", sa.Integer),
        _required("width_px", sa.Integer),
        _required("height_px", sa.Integer),
        _required("xx", sa.Float),
        _required("xy", sa.Float),
        _required("x0", sa.Float),
        _required("yx", sa.Float),
        _required("yy", sa.Float),
        _required("y0", sa.Float),
        sa.Column("fault", sa.Text),
        sa.Column("z_um", sa.Float),
        sa.Column("sharpness", sa.Float),
        sa.Column("exposure_ms", sa.Float),
        sa.Column("reading", sa.JSON(none_as_null=True), nullable=True),
        _required("taken_at", sa.DateTime),
        _required("lost", sa.Boolean),
        _link("tiles", "site_id", "sites"),
        sa.PrimaryKeyConstraint("id", name="pk_tiles"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_tiles_lost", "tiles", ["site_id"], sqlite_where=sa.text("lost = 1"))
    op.create_index("ix_tiles_site_id", "tiles", ["site_id"])
    op.create_table(
        "cells",
        _required("id", sa.Integer),
        _required("run_id", sa.Integer),
        _required("tile_id", sa.Integer),
        _required("x_px", sa.Float),
        _required("y_px", sa.Float),
        _required("kind", sa.Text),
        _required("score", sa.Float),
        _required("cascade_score", sa.Float),
        sa.Column("second_score", sa.Float),
        _required("clump", sa.Boolean),
        sa.Column("dna_index", sa.Float),
        _required("outline", sa.LargeBinary),
        *(sa.Column(n, sa.Float(), sa.Computed(f"{n}_e6 / 1e6", False)) for n in FEATURES),
        *(sa.Column(f"{n}_e6", sa.Integer(), nullable=False) for n in FEATURES),
        _link("cells", "run_id", "runs"),
        _link("cells", "tile_id", "tiles"),
        sa.PrimaryKeyConstraint("id", name="pk_cells"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_cells_run_id_score", "cells", ["run_id", "score"])
    op.create_index("ix_cells_tile_id", "cells", ["tile_id"])
    op.create_table(
        "places",
        _required("id", sa.Integer),
        _required("tile_id", sa.Integer),
        _required("x_px", sa.Float),
        _required("y_px", sa.Float),
        _link("places", "tile_id", "tiles"),
        sa.PrimaryKeyConstraint("id", name="pk_places"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_places_tile_id", "places", ["tile_id"])
    op.create_table(
        "remnants",
        _required("tile_id", sa.Integer),
        _required("picture", sa.LargeBinary),
        _link("remnants", "tile_id", "tiles"),
        sa.PrimaryKeyConstraint("tile_id", name="pk_remnants"),
    )
    op.create_table(
        "report_pictures",
        _required("report_id", sa.Integer),
        _required("number", sa.Integer),
        _required("jpeg", sa.LargeBinary),
        _link("report_pictures", "report_id", "reports"),
        sa.PrimaryKeyConstraint("report_id", "number", name="pk_report_pictures"),
    )
    op.create_table(
        "screenings",
        _required("run_id", sa.Integer),
        _required("tile_id", sa.Integer),
        sa.Column("problem", sa.Text),
        _required("cell_count", sa.Integer),
        _required("evidence", sa.JSON),
        _required("shift_x_um", sa.Float),
        _required("shift_y_um", sa.Float),
        _link("screenings", "run_id", "runs"),
        _link("screenings", "tile_id", "tiles"),
        sa.PrimaryKeyConstraint("run_id", "tile_id", name="pk_screenings"),
    )
    op.create_index("ix_screenings_tile_id", "screenings", ["tile_id"])
    op.create_table(
        "marks",
        _required("cell_id", sa.Integer),
        _required("run_id", sa.Integer),
        _required("duplicate", sa.Boolean),
        _required("flagged", sa.Boolean),
        sa.Column("gallery_rank", sa.Integer),
        sa.Column("score", sa.Float),
        _link("marks", "cell_id", "cells"),
        _link("marks", "run_id", "runs"),
        sa.PrimaryKeyConstraint("cell_id", name="pk_marks"),
    )
    op.create_index(
        "ix_marks_flags", "marks", ["score", "run_id"], sqlite_where=sa.text("score IS NOT NULL")
    )
    op.create_index(
        "ix_marks_gallery",
        "marks",
        ["run_id", "gallery_rank"],
        sqlite_where=sa.text("gallery_rank > 0"),
    )
    op.create_index("ix_marks_run_id_flagged", "marks", ["run_id", "flagged"])
    op.create_table(
        "place_cells",
        _required("cell_id", sa.Integer),
        _required("place_id", sa.Integer),
        _required("run_id", sa.Integer),
        _link("place_cells", "cell_id", "cells"),
        _link("place_cells", "place_id", "places"),
        _link("place_cells", "run_id", "runs"),
        sa.PrimaryKeyConstraint("cell_id", name="pk_place_cells"),
        sa.UniqueConstraint("place_id", "run_id", name="uq_place_cells_place_id_run_id"),
        comment="The cell that each run found at a place",
    )
    op.create_index("ix_place_cells_run_id", "place_cells", ["run_id"])
    op.create_table(
        "verdicts",
        _required("id", sa.Integer),
        _required("place_id", sa.Integer),
        _required("verdict", sa.Text),
        sa.Column("grade", sa.Text),
        _required("person", sa.Text),
        _required("role", sa.Text),
        _required("given_at", sa.DateTime),
        _link("verdicts", "place_id", "places"),
        sa.PrimaryKeyConstraint("id", name="pk_verdicts"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_verdicts_place_id", "verdicts", ["place_id"])
