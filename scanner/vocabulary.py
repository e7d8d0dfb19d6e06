"""Names that the analysis, the store and the faces share. Importing it loads nothing heavy."""

from enum import StrEnum


class Kind(StrEnum):
    EPITHELIAL = "epithelial"
    LYMPHOCYTE = "lymphocyte"
    NEUTROPHIL = "neutrophil"
    JUNK = "junk"


KINDS = tuple(Kind)
"""Arrays hold a kind as its index here."""


class Stain(StrEnum):
    PAP = "pap"
    FEULGEN = "feulgen"

    @property
    def needs_lossless_tiles(self) -> bool:
        """JPEG would bend the densities that DNA is measured by."""
        return self is Stain.FEULGEN


class Status(StrEnum):
    INCOMPLETE = "incomplete"
    UNFAMILIAR = "unfamiliar"
    SCANT = "scant"
    COMPLETE = "complete"


SUSPICIOUS_PRIORITY = 0.5
"""A slide that is not complete is listed as if its priority were at least this."""

SIMULATED_NOTICE = "Simulated by papscan: not a patient's specimen."
"""Written into every export of a simulated scan, and recognised when one is imported."""
