"""`papscan train` and `papscan evaluate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scanner.classifiers.cell_methods import CellMethod
from scanner.cli.common import (
    ProfileOption,
    ScaleOption,
    SetOption,
    StoreOption,
    progress_bars,
    say,
)
from scanner.cli.folders import writing_to
from scanner.cli.output import Format, FormatOption, print_listing
from scanner.errors import InputError, needing_extra
from scanner.vocabulary import Stain

if TYPE_CHECKING:
    from scanner.screening.recipe import Recipe
    from scanner.training.datasets import Field
    from scanner.training.figures import Evaluation

app = typer.Typer()

_WITH_LOOK = "analysis.second_look=true"

PartialOption = Annotated[
    bool, typer.Option("--partial", help="The images may hold abnormal cells that have no point.")
]


@app.command()
def train(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the model.")],
    data: Annotated[
        Path | None,
        typer.Argument(
            metavar="DATA",
            help="A folder of images with a CSV of points, or that CSV; or the folder of public "
            "sets, to rebuild the shipped model. Else the store's verdicts.",
        ),
    ] = None,
    um_per_px: ScaleOption = None,
    partial: PartialOption = False,
    steps: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Batches for each network to learn from.")
    ] = None,
    method: Annotated[
        CellMethod | None, typer.Option(help="Fit a published single-cell classifier instead.")
    ] = None,
    classes: Annotated[
        int | None, typer.Option(metavar="N", help="With --method on Herlev: 2, 4 or 7.")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="With --method devaraj-smearnet.")
    ] = None,
    form: FormatOption = Format.TABLE,
    profile: ProfileOption = None,
    overrides: SetOption = None,
    store: StoreOption = None,
) -> None:
    """Fit a model to labelled cells. It is measured on slides that it did not learn from."""
    if method:
        from scanner.cli.published import train_cells

        if data is None:
            raise InputError("--method learns from single cells.", "Name their folder.")
        return train_cells(method, data, out, um_per_px, classes, epochs)
    if classes or epochs:
        raise InputError("--classes and --epochs belong to --method.", "Name a method too.")

    from scanner.training.corpus import Corpus, is_public

    start = _recipe(profile, [*(overrides or ()), _WITH_LOOK])
    fields = None if data and is_public(data) else _fields(data, um_per_px, partial, start, store)
    with needing_extra("train"):
        from scanner.training.fitting import train_lab, train_public

    with writing_to(out, must_be_empty=True), progress_bars() as progress:
        if fields is None:
            assert data is not None
            model, evaluation = train_public(Corpus(data, progress), steps, progress)
        else:
            model, evaluation = train_lab(fields, out.resolve().name, start, steps, progress)
        model.save(out)
    _report(evaluation, out / "evaluation", form)
    say(f"The model is in {out}. To screen with it, set analysis.model to that folder.")
    return None


@app.command()
def evaluate(
    data: Annotated[
        Path | None,
        typer.Argument(
            metavar="DATA",
            help="A folder of images with a CSV of points, or that CSV; a CSV of barcodes and "
            "diagnoses; or the folder of public sets. Else the store's verdicts.",
        ),
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The model; else the profile's.")
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the curves and sheets of errors go.")
    ] = Path("evaluation"),
    um_per_px: ScaleOption = None,
    partial: PartialOption = False,
    form: FormatOption = Format.TABLE,
    profile: ProfileOption = None,
    overrides: SetOption = None,
    store: StoreOption = None,
) -> None:
    """Measure a model on labelled cells, or on diagnosed slides."""
    from scanner.store.database import Store
    from scanner.training.corpus import Corpus, is_public
    from scanner.training.evaluation import evaluate_fields
    from scanner.training.public_figures import evaluate_public
    from scanner.training.validation import lists_points, validate_slides

    recipe = _recipe(profile, overrides or [], model)
    with writing_to(out), progress_bars() as progress:
        if data and is_public(data):
            whole = _recipe(profile, [*(overrides or ()), _WITH_LOOK], model)
            evaluation = evaluate_public(Corpus(data, progress), whole, progress)
        elif data and data.is_file() and not lists_points(data):
            with Store(store, create=False) as opened:
                expected = recipe.model if recipe.settings.model else None
                evaluation = validate_slides(opened, data, expected)
        else:
            fields = _fields(data, um_per_px, partial, recipe, store)
            evaluation = evaluate_fields(fields, recipe, progress)
    _report(evaluation, out, form)


def _recipe(profile: str | None, overrides: list[str], model: Path | None = None) -> Recipe:
    from scanner.profile.loading import load_analysis_settings
    from scanner.screening.recipe import Recipe

    settings = load_analysis_settings(profile, overrides)
    return Recipe.load(settings.model_copy(update={"model": model or settings.model}))


def _fields(
    data: Path | None, um_per_px: float | None, partial: bool, recipe: Recipe, store: Path | None
) -> list[Field]:
    from scanner.store.database import Store
    from scanner.training.labelled import fields_in_store, fields_in_table

    if recipe.settings.stain is not Stain.PAP:
        raise InputError(
            "Feulgen slides are ranked by their DNA content, not by a model.",
            "Use labelled cells with Pap stain only.",
        )
    if data:
        return fields_in_table(data, um_per_px, partial, recipe)
    with Store(store, create=False) as opened:
        return fields_in_store(opened)


def _report(evaluation: Evaluation, folder: Path, form: Format) -> None:
    from scanner.classifiers.card import Figure

    print_listing(Figure._fields, evaluation.figures, form)
    with writing_to(folder):
        evaluation.save(folder)
    pictures = ", ".join(evaluation.pictures)
    say("\n".join([*evaluation.notes, f"Low and high are 95% limits. {folder} has {pictures}."]))
