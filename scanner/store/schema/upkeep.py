"""What is left of tiles that were deleted to save space."""

from sqlalchemy import LargeBinary, Table

from scanner.store.schema.base import metadata, owner, required

remnants = Table(
    "remnants",
    metadata,
    owner("tile_id", "tiles", primary_key=True),
    required("picture", LargeBinary, comment="The tile, struck out but for its kept cells"),
)
