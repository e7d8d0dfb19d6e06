"""Everything, besides a tile's pixels, that decides what screening finds."""

from dataclasses import dataclass, field
from typing import Self

from scanner.classifiers.cascade import Cascade, cascade_file
from scanner.classifiers.model import Model
from scanner.errors import ImageError, ModelError
from scanner.features.names import FEATURES
from scanner.profile.analysis import AnalysisSettings

COARSEST_RATIO = 2.0
"""Enlarging an image more than this would only make up the detail that the model relies on."""


@dataclass(frozen=True)
class Recipe:
    settings: AnalysisSettings
    model: Model
    cascade: Cascade = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        """Refuse an unfit model now, before any slide is scanned with it."""
        stain, card = self.settings.stain, self.model.card
        if stain != card.stain and cascade_file(stain) not in self.model.files:
            raise ModelError(
                f"The model {card.name!r} is for {card.stain} stain, but analysis.stain is {stain}.",
                "Correct analysis.stain, or choose another analysis.model.",
            )
        cascade = self.model.read(
            cascade_file(stain), lambda text: Cascade.from_json(text, FEATURES)
        )
        object.__setattr__(self, "cascade", cascade)

    @classmethod
    def load(cls, settings: AnalysisSettings) -> Self:
        return cls(settings, Model.load(settings.model))

    @property
    def flag_threshold(self) -> float:
        return self.model.card.flag_threshold

    def check_scale(self, um_per_px: float) -> None:
        coarsest = COARSEST_RATIO * self.model.card.um_per_px
        if um_per_px > coarsest:
            raise ImageError(
                f"Pixels of {um_per_px:g} um are too coarse: the model needs {coarsest:g} um or less.",
                "Check the pixel size, or use a stronger objective or less binning.",
            )
