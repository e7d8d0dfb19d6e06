"""A trained single-cell classifier: a folder with a card and one ONNX file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from scanner.classifiers.cell_methods import CellMethod
from scanner.classifiers.model import CARD_FILE, Model
from scanner.classifiers.second_look import open_session
from scanner.errors import ModelError

CLASSIFIER_FILE = "classifier.onnx"
_REMEDY = "Name a folder that `papscan train --method` wrote."


class CellCard(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: CellMethod
    outputs: tuple[str, ...] = Field(min_length=2, description="The class of each score.")
    cells: dict[str, int] = Field(description="How many of each class it was fitted on.")
    data: str = Field(description="Where those cells came from, with any credit due.")
    figures: dict[str, float]
    figures_from: str
    limits: tuple[str, ...]


class CellModel:
    """The ONNX graph's last output holds the chances. An SVM has none; its first is a number."""

    def __init__(self, files: Model) -> None:
        self.files = files
        try:
            self.card = files.read(CARD_FILE, CellCard.model_validate_json)
            self._session = files.read(CLASSIFIER_FILE, open_session)
        except ModelError as error:
            raise ModelError(error.cause, _REMEDY) from error

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / CLASSIFIER_FILE).is_file():
            raise ModelError(f"{folder} is not a single-cell model.", _REMEDY)
        return cls(Model.load(folder))

    def classify(self, description: NDArray[np.float32]) -> tuple[str, float | None]:
        """One cell's class, and the model's chance for it. An SVM gives no chance."""
        try:
            feed = {self._session.get_inputs()[0].name: description[None]}
            results = self._session.run(None, feed)
            if self.card.method.classifier == "svm":
                return self.card.outputs[results[0].item()], None
            classes, (chances,) = pool(self.card.outputs, results[-1])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"{CLASSIFIER_FILE} does not fit its card.", _REMEDY) from error
        return str(classes[chances.argmax()]), round(float(chances.max()), 4)


def pool(outputs: Sequence[str], chances: NDArray) -> tuple[NDArray[np.str_], NDArray]:
    """The classes, and rows of their chances. Outputs that stand for one class are added up."""
    classes = np.array(list(dict.fromkeys(outputs)))
    return classes, chances @ (np.array(outputs)[:, None] == classes)
