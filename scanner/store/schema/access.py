"""Who may use the workstation, and the lab that they sign for."""

from sqlalchemy import JSON, Boolean, Table, Text

from scanner.store.schema.base import identity, metadata, required, timestamp

accounts = Table(
    "accounts",
    metadata,
    identity(),
    required("username", Text, unique=True),
    required("full_name", Text),
    required("roles", JSON),
    required("password_hash", Text),
    required("active", Boolean, default=True),
    timestamp("created_at"),
)

lab = Table(
    "lab",
    metadata,
    identity(),
    required("name", Text),
    required("address", Text),
)
