"""The published methods: `papscan study`, `papscan classify`, and `papscan train --method`."""

from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from scanner.classifiers.cell_methods import CellMethod
from scanner.cli.common import progress_bars, say
from scanner.cli.folders import writing_to
from scanner.cli.output import Format, FormatOption, print_listing
from scanner.errors import InputError, needing_extra

app = typer.Typer()


class Study(StrEnum):
    CHANKONG = "chankong"
    IHLOW = "ihlow"
    CAMARGO = "camargo"
    DEVARAJ = "devaraj"
    SU = "su"
    DINOV2 = "dinov2"
    SEGMENTERS = "segmenters"


@app.command()
def study(
    name: Annotated[
        Study,
        typer.Argument(
            metavar="NAME",
            case_sensitive=False,
            help="A paper's first author, or one of our own two.",
        ),
    ],
    data: Annotated[Path, typer.Option(metavar="DIR", help="Holds herlev.zip, or cric/.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For tables and figures; else study-NAME.")
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, metavar="N", help="How many folds; else the study's own number."),
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="For devaraj alone.")
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Rerun a paper's experiment, and compare it with its claims."""
    from scanner.training.studies.findings import Comparison, Setup

    if epochs and name is not Study.DEVARAJ:
        raise InputError(f"The {name} study has no epochs.", "Leave out --epochs.")
    out = out or Path(f"study-{name}")
    run = import_module(f"scanner.training.studies.{name}").run
    with needing_extra("train"), writing_to(out), progress_bars() as progress:
        findings = run(Setup(data, folds, epochs), progress)
        findings.save(out)
    print_listing(Comparison._fields, findings.comparison, form)
    say(f"{findings.protocol}\nThe tables and figures are in {out}.")


@app.command()
def classify(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH", help="Pictures of one cell each, or folders.")
    ],
    model: Annotated[Path, typer.Option(metavar="DIR", help="From `papscan train --method`.")],
    um_per_px: Annotated[
        float | None, typer.Option(metavar="N", help="The pixel size in micrometres.")
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Classify pictures of single cells. One that cannot be classified is listed with why."""
    from scanner.classifiers.cell_model import CellModel
    from scanner.workflows.classifying import ClassifiedCell, classify_cells

    with progress_bars() as progress:
        rows = classify_cells(CellModel.load(model), paths, um_per_px, progress=progress)
    print_listing(ClassifiedCell._fields, rows, form)
    if failed := sum(row.label is None for row in rows):
        say(f"{failed} of {len(rows)} pictures could not be classified.")
        raise typer.Exit(1)


def train_cells(
    method: CellMethod,
    data: Path,
    out: Path,
    um_per_px: float | None,
    classes: int | None,
    epochs: int | None,
) -> None:
    if epochs and method is not CellMethod.DEVARAJ_SMEARNET:
        raise InputError(f"{method} has no epochs.", "Leave out --epochs.")
    with needing_extra("train"), writing_to(out, must_be_empty=True), progress_bars() as progress:
        from scanner.training.cells.training import EPOCHS, train

        model = train(method, data, um_per_px, classes, epochs or EPOCHS, progress)
        model.files.save(out)
    card = model.card
    say(", ".join(f"{count} {name}" for name, count in card.cells.items()) + ".")
    figures = ", ".join(f"{name} {value:.1%}" for name, value in card.figures.items())
    say(f"{card.figures_from}: {figures}.\nThe model is in {out}; `papscan classify` applies it.")
