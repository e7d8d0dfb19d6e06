"""The Python API: every job that the command line and the workstation offer."""
