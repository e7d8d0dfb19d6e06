"""Everything, besides a tile's pixels, that decides what screening finds."""

from dataclasses import dataclass, field
from typing import Self

from scanner.classifiers.cascade import Cascade, cascade_file
from scanner.classifiers.model import Model
from scanner.classifiers.second_look import FAMILIARITY_FILES, Network, load_network
from scanner.errors import ImageError, ModelError
from scanner.features.names import FEATURES
from scanner.profile.analysis import AnalysisSettings
from scanner.screening.second_look import SecondLook

COARSEST_RATIO = 2.0
"""Enlarging an image more than this would only make up the detail that the model relies on."""
_CALIBRATION_SLACK = 1.02


@dataclass(frozen=True)
class Recipe:
    settings: AnalysisSettings
    model: Model
    cascade: Cascade = field(init=False, repr=False, compare=False)
    second_look: SecondLook | None = field(init=False, repr=False, compare=False)
    familiarity: tuple[Network, ...] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        """Refuse an unfit model now, before any slide is scanned with it."""
        stain, card = self.settings.stain, self.model.card
        if stain != card.stain and cascade_file(stain) not in self.model.files:
            raise ModelError(
                f"The model {card.name!r} is for {card.stain} stain, "
                f"but analysis.stain is {stain}.",
                "Correct analysis.stain, or choose another analysis.model.",
            )
        cascade = self.model.read(
            cascade_file(stain), lambda text: Cascade.from_json(text, FEATURES)
        )
        # The networks know only the stain of the real images that they learned from.
        looks = self.settings.second_look and stain == card.stain
        files = FAMILIARITY_FILES.values() if looks else ()
        familiarity = tuple(self.model.read(file, load_network) for file in files)
        object.__setattr__(self, "cascade", cascade)
        object.__setattr__(self, "second_look", SecondLook.of(self.model) if looks else None)
        object.__setattr__(self, "familiarity", familiarity)

    def __reduce__(self) -> tuple[type[Self], tuple[AnalysisSettings, Model]]:
        """A network's session cannot travel to another computer, so it is opened again there."""
        return type(self), (self.settings, self.model)

    @classmethod
    def load(cls, settings: AnalysisSettings) -> Self:
        return cls(settings, Model.load(settings.model))

    @property
    def flag_threshold(self) -> float:
        card = self.model.card
        return card.flag_threshold if self.second_look else card.cascade_flag_threshold

    def check_scale(self, um_per_px: float) -> None:
        coarsest = COARSEST_RATIO * self.model.card.um_per_px
        if um_per_px > coarsest * _CALIBRATION_SLACK:
            raise ImageError(
                f"Pixels of {um_per_px:g} um are too coarse: "
                f"the model needs {coarsest:g} um or less.",
                "Check the pixel size, or use a stronger objective or less binning.",
            )
