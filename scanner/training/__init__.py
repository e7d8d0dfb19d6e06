"""Data sets, fitting and scoring."""
