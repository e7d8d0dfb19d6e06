"""The files that an import was made from."""

from sqlalchemy import Column, Float, Integer, Table, Text

from scanner.geometry import Transform
from scanner.store.schema.base import metadata, owner, required

images = Table(
    "images",
    metadata,
    owner("scan_id", "scans", primary_key=True),
    Column("name", Text, primary_key=True),
    required("file_bytes", Integer),
    required("width_px", Integer),
    required("height_px", Integer),
    *(required(name, Float) for name in Transform._fields),
)
