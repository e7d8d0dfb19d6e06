"""From a folder of labelled cells to a single-cell model with its card."""

from collections import Counter
from pathlib import Path

from scanner.classifiers.cell_methods import CellMethod
from scanner.classifiers.cell_model import CLASSIFIER_FILE, CellCard, CellModel
from scanner.classifiers.model import CARD_FILE, Model
from scanner.errors import InputError
from scanner.jobs import Progress, counting, no_progress
from scanner.training.cells.export import export
from scanner.training.cells.fitting import Task
from scanner.training.cells.folds import make_folds
from scanner.training.cells.labelled import (
    HERLEV_FILE,
    PROBLEMS,
    Cells,
    describe_cells,
    read_herlev,
    read_own,
)
from scanner.training.cells.metrics import recognition
from scanner.training.public_sets import CREDITS, HERLEV_UM_PER_PX

EPOCHS = 30
_FOLDS = 5
_LIMITS = (
    "For pictures cropped to one cell, as its own were. The crop's size sways it.",
    "Its figures hold only for the lab, stain and camera of its data.",
)


def train(
    method: CellMethod,
    data: Path,
    um_per_px: float | None = None,
    classes: int | None = None,
    epochs: int = EPOCHS,
    progress: Progress = no_progress,
) -> CellModel:
    """Score the method on groups left out, and then fit it on every cell."""
    cells, source = _read(data, um_per_px, progress)
    task = Task(method, _classes({cell.diagnosis for cell in cells}, classes), epochs)
    described = describe_cells(cells, method.family, progress)
    folds = make_folds(described.diagnoses, described.groups, _FOLDS)
    if method is CellMethod.DEVARAJ_SMEARNET:
        folds = folds[:1]  # each takes minutes
    truth = task.truth(described)
    called = task.held_out(described, counting(progress, "Scoring", folds), progress)
    scored = called != ""
    fitted = task.fit(described, progress)
    by_group = len(set(described.groups)) < len(cells)
    card = CellCard(
        method=method,
        outputs=fitted.outputs,
        cells=Counter(truth[described.usable].tolist()),
        data=source,
        figures=recognition(truth[scored], called[scored]),
        figures_from=f"On {scored.sum()} cells left out "
        + ("by group" if by_group else "at random, which flatters if a patient gave several"),
        limits=_LIMITS,
    )
    files = {
        CARD_FILE: card.model_dump_json(indent=2).encode(),
        CLASSIFIER_FILE: export(fitted.estimator, described.rows[described.usable][:2]),
    }
    return CellModel(Model(files))


def _read(data: Path, um_per_px: float | None, progress: Progress) -> tuple[Cells, str]:
    data = data.parent if data.name == HERLEV_FILE else data
    if not (data / HERLEV_FILE).exists():
        return read_own(data, um_per_px, progress), "The lab's own pictures."
    if um_per_px not in (None, HERLEV_UM_PER_PX):
        raise InputError(f"Herlev's pixels are {HERLEV_UM_PER_PX} um.", "Leave out --um-per-px.")
    return read_herlev(data), f"Herlev: {CREDITS['Herlev']}"


def _classes(diagnoses: set[str], count: int | None) -> dict[str, str]:
    """Herlev's diagnoses make two classes unless told otherwise. A lab's are its classes."""
    if diagnoses == PROBLEMS[7].keys():
        if count not in (None, *PROBLEMS):
            raise InputError(f"Herlev has no {count} classes.", "Give --classes 2, 4 or 7.")
        return PROBLEMS[count or 2]
    if count not in (None, len(diagnoses)):
        raise InputError(f"The folders make {len(diagnoses)} classes.", "Leave out --classes.")
    return {name: name for name in diagnoses}
