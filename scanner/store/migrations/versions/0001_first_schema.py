"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("username", sa.Text(), nullable=False),
        sa.Column("full_name", sa.Text(), nullable=False),
        sa.Column("roles", sa.JSON(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_accounts")),
        sa.UniqueConstraint("username", name=op.f("uq_accounts_username")),
    )
    op.create_table(
        "audit_log",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("barcode", sa.Text(), nullable=True),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audit_log")),
    )
    op.create_table(
        "lab",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lab")),
    )
    op.create_table(
        "model_files",
        sa.Column("model_sha256", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("model_sha256", "name", name=op.f("pk_model_files")),
    )
    op.create_table(
        "slides",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("barcode", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_slides")),
        sa.UniqueConstraint("barcode", name=op.f("uq_slides_barcode")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "cases",
        sa.Column("slide_id", sa.Integer(), nullable=False),
        sa.Column("accession", sa.Text(), nullable=True),
        sa.Column("patient_id", sa.Text(), nullable=True),
        sa.Column("patient_name", sa.Text(), nullable=True),
        sa.Column("birth_date", sa.Date(), nullable=True),
        sa.Column("history", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["slide_id"], ["slides.id"], name=op.f("fk_cases_slide_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("slide_id", name=op.f("pk_cases")),
    )
    op.create_index(op.f("ix_cases_birth_date"), "cases", ["birth_date"], unique=False)
    op.create_index(op.f("ix_cases_patient_id"), "cases", ["patient_id"], unique=False)
    op.create_table(
        "holds",
        sa.Column("slide_id", sa.Integer(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["slide_id"], ["slides.id"], name=op.f("fk_holds_slide_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("slide_id", name=op.f("pk_holds")),
    )
    op.create_table(
        "scans",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("slide_id", sa.Integer(), nullable=False),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("profile", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("calibration", sa.JSON(none_as_null=True), nullable=True),
        sa.Column(
            "layout",
            sa.JSON(none_as_null=True),
            nullable=True,
            comment="The area and grid that its sites lie on",
        ),
        sa.Column(
            "problem",
            sa.Text(),
            nullable=True,
            comment="Why the whole scan is incomplete, such as a cut edge",
        ),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("voided_at", sa.DateTime(), nullable=True),
        sa.Column(
            "pruned_at",
            sa.DateTime(),
            nullable=True,
            comment="When its tile files were deleted on purpose",
        ),
        sa.ForeignKeyConstraint(
            ["slide_id"], ["slides.id"], name=op.f("fk_scans_slide_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_scans")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_scans_slide_id"), "scans", ["slide_id"], unique=False)
    op.create_table(
        "images",
        sa.Column("scan_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("file_bytes", sa.Integer(), nullable=False),
        sa.Column("width_px", sa.Integer(), nullable=False),
        sa.Column("height_px", sa.Integer(), nullable=False),
        sa.Column("xx", sa.Float(), nullable=False),
        sa.Column("xy", sa.Float(), nullable=False),
        sa.Column("x0", sa.Float(), nullable=False),
        sa.Column("yx", sa.Float(), nullable=False),
        sa.Column("yy", sa.Float(), nullable=False),
        sa.Column("y0", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(
            ["scan_id"], ["scans.id"], name=op.f("fk_images_scan_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("scan_id", "name", name=op.f("pk_images")),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("scan_id", sa.Integer(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("model_sha256", sa.Text(), nullable=False),
        sa.Column("software_version", sa.Text(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["scan_id"], ["scans.id"], name=op.f("fk_runs_scan_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runs")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_runs_scan_id"), "runs", ["scan_id"], unique=False)
    op.create_table(
        "sites",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("scan_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("x_um", sa.Float(), nullable=False),
        sa.Column("y_um", sa.Float(), nullable=False),
        sa.Column("image", sa.Text(), nullable=True),
        sa.Column("offset_x_px", sa.Integer(), nullable=False),
        sa.Column("offset_y_px", sa.Integer(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True, comment="Why no tile could be made of it"),
        sa.ForeignKeyConstraint(
            ["scan_id"], ["scans.id"], name=op.f("fk_sites_scan_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sites")),
        sa.UniqueConstraint("scan_id", "number", name=op.f("uq_sites_scan_id_number")),
    )
    op.create_table(
        "reports",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("slide_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=True),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("adequacy", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=True),
        sa.Column(
            "content",
            sa.JSON(),
            nullable=False,
            comment="Everything that the PDF says, as it was when signed",
        ),
        sa.Column("signed_at", sa.DateTime(), nullable=False),
        sa.Column(
            "needs_amendment",
            sa.Text(),
            nullable=True,
            comment="What has happened since to put it in doubt",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_reports_run_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["slide_id"], ["slides.id"], name=op.f("fk_reports_slide_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reports")),
        sa.UniqueConstraint("slide_id", "version", name=op.f("uq_reports_slide_id_version")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_reports_run_id"), "reports", ["run_id"], unique=False)
    op.create_table(
        "summaries",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("tiles_planned", sa.Integer(), nullable=False),
        sa.Column("tiles_done", sa.Integer(), nullable=False),
        sa.Column("cells", sa.Integer(), nullable=False),
        sa.Column("epithelial", sa.Integer(), nullable=False),
        sa.Column("flagged", sa.Integer(), nullable=False),
        sa.Column("priority", sa.Float(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False, comment="Sentences that explain the status"),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("finished_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_summaries_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("pk_summaries")),
    )
    op.create_table(
        "tiles",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column(
            "path", sa.Text(), nullable=False, comment="Relative to the store, with forward slashes"
        ),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("size_bytes", sa.Integer(), nullable=False),
        sa.Column("width_px", sa.Integer(), nullable=False),
        sa.Column("height_px", sa.Integer(), nullable=False),
        sa.Column("xx", sa.Float(), nullable=False),
        sa.Column("xy", sa.Float(), nullable=False),
        sa.Column("x0", sa.Float(), nullable=False),
        sa.Column("yx", sa.Float(), nullable=False),
        sa.Column("yy", sa.Float(), nullable=False),
        sa.Column("y0", sa.Float(), nullable=False),
        sa.Column("fault", sa.Text(), nullable=True),
        sa.Column("z_um", sa.Float(), nullable=True),
        sa.Column("sharpness", sa.Float(), nullable=True),
        sa.Column("exposure_ms", sa.Float(), nullable=True),
        sa.Column(
            "reading",
            sa.JSON(none_as_null=True),
            nullable=True,
            comment="What the scan learnt, for resuming it",
        ),
        sa.Column("taken_at", sa.DateTime(), nullable=False),
        sa.Column(
            "lost", sa.Boolean(), nullable=False, comment="Its file was found missing or damaged"
        ),
        sa.ForeignKeyConstraint(
            ["site_id"], ["sites.id"], name=op.f("fk_tiles_site_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tiles")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_tiles_lost", "tiles", ["site_id"], unique=False, sqlite_where=sa.text("lost = 1")
    )
    op.create_index(op.f("ix_tiles_site_id"), "tiles", ["site_id"], unique=False)
    op.create_table(
        "cells",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("tile_id", sa.Integer(), nullable=False),
        sa.Column("x_px", sa.Float(), nullable=False),
        sa.Column("y_px", sa.Float(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("score", sa.Float(), nullable=False),
        sa.Column("cascade_score", sa.Float(), nullable=False),
        sa.Column("second_score", sa.Float(), nullable=True),
        sa.Column("clump", sa.Boolean(), nullable=False),
        sa.Column("dna_index", sa.Float(), nullable=True),
        sa.Column(
            "outline",
            sa.LargeBinary(),
            nullable=False,
            comment="As scanner.store.outlines packs it",
        ),
        sa.Column(
            "area_um2", sa.Float(), sa.Computed("area_um2_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "distance_um",
            sa.Float(),
            sa.Computed("distance_um_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "sigma_um", sa.Float(), sa.Computed("sigma_um_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "roundness",
            sa.Float(),
            sa.Computed("roundness_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "sides", sa.Float(), sa.Computed("sides_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "circularity",
            sa.Float(),
            sa.Computed("circularity_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "convexity",
            sa.Float(),
            sa.Computed("convexity_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "contour_length_um",
            sa.Float(),
            sa.Computed("contour_length_um_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "compactness",
            sa.Float(),
            sa.Computed("compactness_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "diameter_um",
            sa.Float(),
            sa.Computed("diameter_um_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "radius_um",
            sa.Float(),
            sa.Computed("radius_um_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "rectangularity",
            sa.Float(),
            sa.Computed("rectangularity_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "m11_um4", sa.Float(), sa.Computed("m11_um4_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "m20_um4", sa.Float(), sa.Computed("m20_um4_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "m02_um4", sa.Float(), sa.Computed("m02_um4_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "ia_um4", sa.Float(), sa.Computed("ia_um4_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "ib_um4", sa.Float(), sa.Computed("ib_um4_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "anisometry",
            sa.Float(),
            sa.Computed("anisometry_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "bulkiness",
            sa.Float(),
            sa.Computed("bulkiness_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "structure_factor",
            sa.Float(),
            sa.Computed("structure_factor_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column("mean", sa.Float(), sa.Computed("mean_e6 / 1e6", persisted=False), nullable=True),
        sa.Column(
            "deviation",
            sa.Float(),
            sa.Computed("deviation_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "entropy", sa.Float(), sa.Computed("entropy_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "anisotropy",
            sa.Float(),
            sa.Computed("anisotropy_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "energy", sa.Float(), sa.Computed("energy_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "correlation",
            sa.Float(),
            sa.Computed("correlation_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "homogeneity",
            sa.Float(),
            sa.Computed("homogeneity_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "contrast", sa.Float(), sa.Computed("contrast_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "density_od",
            sa.Float(),
            sa.Computed("density_od_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "peak_od", sa.Float(), sa.Computed("peak_od_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "iod_um2", sa.Float(), sa.Computed("iod_um2_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "edge_od", sa.Float(), sa.Computed("edge_od_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "redness", sa.Float(), sa.Computed("redness_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "yellowness",
            sa.Float(),
            sa.Computed("yellowness_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "ring_od", sa.Float(), sa.Computed("ring_od_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "ring_spread_od",
            sa.Float(),
            sa.Computed("ring_spread_od_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "cytoplasm_um",
            sa.Float(),
            sa.Computed("cytoplasm_um_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "crowding", sa.Float(), sa.Computed("crowding_e6 / 1e6", persisted=False), nullable=True
        ),
        sa.Column(
            "relative_area",
            sa.Float(),
            sa.Computed("relative_area_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column(
            "relative_density",
            sa.Float(),
            sa.Computed("relative_density_e6 / 1e6", persisted=False),
            nullable=True,
        ),
        sa.Column("area_um2_e6", sa.Integer(), nullable=False),
        sa.Column("distance_um_e6", sa.Integer(), nullable=False),
        sa.Column("sigma_um_e6", sa.Integer(), nullable=False),
        sa.Column("roundness_e6", sa.Integer(), nullable=False),
        sa.Column("sides_e6", sa.Integer(), nullable=False),
        sa.Column("circularity_e6", sa.Integer(), nullable=False),
        sa.Column("convexity_e6", sa.Integer(), nullable=False),
        sa.Column("contour_length_um_e6", sa.Integer(), nullable=False),
        sa.Column("compactness_e6", sa.Integer(), nullable=False),
        sa.Column("diameter_um_e6", sa.Integer(), nullable=False),
        sa.Column("radius_um_e6", sa.Integer(), nullable=False),
        sa.Column("rectangularity_e6", sa.Integer(), nullable=False),
        sa.Column("m11_um4_e6", sa.Integer(), nullable=False),
        sa.Column("m20_um4_e6", sa.Integer(), nullable=False),
        sa.Column("m02_um4_e6", sa.Integer(), nullable=False),
        sa.Column("ia_um4_e6", sa.Integer(), nullable=False),
        sa.Column("ib_um4_e6", sa.Integer(), nullable=False),
        sa.Column("anisometry_e6", sa.Integer(), nullable=False),
        sa.Column("bulkiness_e6", sa.Integer(), nullable=False),
        sa.Column("structure_factor_e6", sa.Integer(), nullable=False),
        sa.Column("mean_e6", sa.Integer(), nullable=False),
        sa.Column("deviation_e6", sa.Integer(), nullable=False),
        sa.Column("entropy_e6", sa.Integer(), nullable=False),
        sa.Column("anisotropy_e6", sa.Integer(), nullable=False),
        sa.Column("energy_e6", sa.Integer(), nullable=False),
        sa.Column("correlation_e6", sa.Integer(), nullable=False),
        sa.Column("homogeneity_e6", sa.Integer(), nullable=False),
        sa.Column("contrast_e6", sa.Integer(), nullable=False),
        sa.Column("density_od_e6", sa.Integer(), nullable=False),
        sa.Column("peak_od_e6", sa.Integer(), nullable=False),
        sa.Column("iod_um2_e6", sa.Integer(), nullable=False),
        sa.Column("edge_od_e6", sa.Integer(), nullable=False),
        sa.Column("redness_e6", sa.Integer(), nullable=False),
        sa.Column("yellowness_e6", sa.Integer(), nullable=False),
        sa.Column("ring_od_e6", sa.Integer(), nullable=False),
        sa.Column("ring_spread_od_e6", sa.Integer(), nullable=False),
        sa.Column("cytoplasm_um_e6", sa.Integer(), nullable=False),
        sa.Column("crowding_e6", sa.Integer(), nullable=False),
        sa.Column("relative_area_e6", sa.Integer(), nullable=False),
        sa.Column("relative_density_e6", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_cells_run_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["tile_id"], ["tiles.id"], name=op.f("fk_cells_tile_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_cells")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_cells_run_id_score"), "cells", ["run_id", "score"], unique=False)
    op.create_index(op.f("ix_cells_tile_id"), "cells", ["tile_id"], unique=False)
    op.create_table(
        "places",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("tile_id", sa.Integer(), nullable=False),
        sa.Column("x_px", sa.Float(), nullable=False),
        sa.Column("y_px", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tile_id"], ["tiles.id"], name=op.f("fk_places_tile_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_places")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_places_tile_id"), "places", ["tile_id"], unique=False)
    op.create_table(
        "remnants",
        sa.Column("tile_id", sa.Integer(), nullable=False),
        sa.Column(
            "picture",
            sa.LargeBinary(),
            nullable=False,
            comment="The tile, struck out but for its kept cells",
        ),
        sa.ForeignKeyConstraint(
            ["tile_id"], ["tiles.id"], name=op.f("fk_remnants_tile_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("tile_id", name=op.f("pk_remnants")),
    )
    op.create_table(
        "report_pictures",
        sa.Column("report_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["report_id"],
            ["reports.id"],
            name=op.f("fk_report_pictures_report_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("report_id", "number", name=op.f("pk_report_pictures")),
    )
    op.create_table(
        "screenings",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("tile_id", sa.Integer(), nullable=False),
        sa.Column(
            "problem", sa.Text(), nullable=True, comment="Why the tile could not be screened"
        ),
        sa.Column("cell_count", sa.Integer(), nullable=False),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.Column(
            "shift_x_um", sa.Float(), nullable=False, comment="Added to the tile's placement"
        ),
        sa.Column("shift_y_um", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_screenings_run_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["tile_id"], ["tiles.id"], name=op.f("fk_screenings_tile_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "tile_id", name=op.f("pk_screenings")),
    )
    op.create_index(op.f("ix_screenings_tile_id"), "screenings", ["tile_id"], unique=False)
    op.create_table(
        "marks",
        sa.Column("cell_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("duplicate", sa.Boolean(), nullable=False),
        sa.Column("flagged", sa.Boolean(), nullable=False),
        sa.Column("gallery_rank", sa.Integer(), nullable=True),
        sa.Column(
            "score",
            sa.Float(),
            nullable=True,
            comment="A flagged cell's own, to rank the flags of all slides",
        ),
        sa.ForeignKeyConstraint(
            ["cell_id"], ["cells.id"], name=op.f("fk_marks_cell_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_marks_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("cell_id", name=op.f("pk_marks")),
    )
    op.create_index(
        "ix_marks_flags",
        "marks",
        ["score", "run_id"],
        unique=False,
        sqlite_where=sa.text("score IS NOT NULL"),
    )
    op.create_index(
        "ix_marks_gallery",
        "marks",
        ["run_id", "gallery_rank"],
        unique=False,
        sqlite_where=sa.text("gallery_rank > 0"),
    )
    op.create_index(op.f("ix_marks_run_id_flagged"), "marks", ["run_id", "flagged"], unique=False)
    op.create_table(
        "place_cells",
        sa.Column("cell_id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["cell_id"], ["cells.id"], name=op.f("fk_place_cells_cell_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["place_id"], ["places.id"], name=op.f("fk_place_cells_place_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_place_cells_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("cell_id", name=op.f("pk_place_cells")),
        sa.UniqueConstraint("place_id", "run_id", name=op.f("uq_place_cells_place_id_run_id")),
        comment="The cell that each run found at a place",
    )
    op.create_index(op.f("ix_place_cells_run_id"), "place_cells", ["run_id"], unique=False)
    op.create_table(
        "verdicts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column(
            "verdict",
            sa.Text(),
            nullable=False,
            comment="abnormal, benign, not-a-cell, unsure or withdrawn",
        ),
        sa.Column("grade", sa.Text(), nullable=True),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("given_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["place_id"], ["places.id"], name=op.f("fk_verdicts_place_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_verdicts")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_verdicts_place_id"), "verdicts", ["place_id"], unique=False)
