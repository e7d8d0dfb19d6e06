"""Cameras: each module holds one library."""
