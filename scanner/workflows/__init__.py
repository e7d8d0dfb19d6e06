"""Whole jobs, which the command line, the workstation and `scanner.api` share."""
