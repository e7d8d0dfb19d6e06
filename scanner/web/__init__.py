"""The workstation in a browser."""
