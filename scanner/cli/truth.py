"""`papscan truth`: what is really on a simulated slide."""

import typer

from scanner.cli.common import ProfileOption, SetOption, SlideArgument
from scanner.cli.output import Format, FormatOption, print_listing

app = typer.Typer()


@app.command()
def truth(
    slide: SlideArgument,
    profile: ProfileOption = "simulated",
    overrides: SetOption = None,
    form: FormatOption = Format.CSV,
) -> None:
    """List what is really on a simulated slide. Give it the scan's options."""
    from scanner.profile.loading import load_profile
    from simulators.glass import Glass

    settings = load_profile(profile or "simulated", overrides or ()).simulator
    glass = Glass(settings, settings.seed_for(slide))
    if settings.images:
        origins = ((name, *origin_um) for name, origin_um in glass.image_origins_um().items())
        print_listing(("image", "x_um", "y_um"), origins, form)
        return
    columns = vars(glass.truth())
    values = [
        (each.round(3) if each.dtype == float else each).tolist() for each in columns.values()
    ]
    print_listing(list(columns), zip(*values, strict=True), form)
