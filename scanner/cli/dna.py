"""`papscan dna`: a Feulgen slide's DNA histogram."""

import math

import typer

from scanner.cli.common import SlideArgument, StoreOption, describe_result, say
from scanner.cli.output import Format, FormatOption, print_listing
from scanner.errors import InputError

app = typer.Typer()

_BAR_PER_DECADE = 10


@app.command()
def dna(slide: SlideArgument, store: StoreOption = None, form: FormatOption = Format.TABLE) -> None:
    """Show the DNA histogram of a Feulgen slide."""
    from scanner.store.database import Store
    from scanner.store.slides import get_slide

    with Store(store, create=False) as opened:
        result = get_slide(opened, slide)
    figures = result.details.get("dna")
    if figures is None:
        raise InputError(
            f"Slide '{result.slide}' has no DNA measurements.",
            "They come from a finished scan or analysis with analysis.stain=feulgen.",
        )
    if "withheld" in figures:
        raise InputError(f"Slide '{result.slide}' has no histogram.", figures["withheld"])
    say(describe_result(result))
    counts = figures["histogram"]
    edges_c = [number * figures["bin_c"] for number in range(len(counts))]
    columns = {"from_c": edges_c, "to_c": [*edges_c[1:], None], "cells": counts}
    if form is Format.TABLE:
        columns["log_scale"] = ["#" * round(_BAR_PER_DECADE * math.log10(1 + n)) for n in counts]
    print_listing(list(columns), zip(*columns.values(), strict=True), form)
