"""Instrument profiles: TOML files, checked by pydantic."""
