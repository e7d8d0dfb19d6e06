"""`papscan serve`."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scanner.cli.common import ProfileOption, SetOption, StoreOption, say
from scanner.errors import InputError
from scanner.web.address import DEFAULT_PORT, Address

if TYPE_CHECKING:
    from scanner.profile.loading import Profile
    from scanner.store.database import Store

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65_535, metavar="N", help="0 takes any free port.")
    ] = DEFAULT_PORT,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs TLS or a proxy.")
    ] = Address.host,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The https address that people type.")
    ] = None,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Serve TLS with this PEM certificate.")
    ] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key.")] = None,
    proxy: Annotated[
        str | None, typer.Option(metavar="IP", help="The proxy that provides TLS.")
    ] = None,
    reset_password: Annotated[
        str | None, typer.Option(metavar="USER", help="Print a link that sets this password.")
    ] = None,
    profile: ProfileOption = None,
    overrides: SetOption = None,
    store: StoreOption = None,
) -> None:
    """Run the web workstation. Without a profile it is for review alone."""
    from scanner.home import remembered
    from scanner.profile.loading import load_profile
    from scanner.store.database import Store
    from scanner.web.serving import open_server

    address = Address(host, port, public_url, tls_cert, tls_key, proxy)
    chosen = profile or remembered("profile")
    if overrides and not chosen:
        raise InputError("--set changes a profile, and none is chosen.", "Add --profile.")
    instrument = load_profile(chosen, overrides or ()) if chosen else None
    with Store(store) as opened, open_server(opened, address, instrument) as server:
        say(f"The workstation is at {server.url}, with the store in {opened.folder}.")
        say(f"Instrument: {instrument.name}." if instrument else "No instrument: review only.")
        if reset_password:
            password_link = server.password_link(reset_password)
            say(f"Choose the password with this one-time link:\n{password_link}")
        elif link := server.first_link():
            say(f"Open the first account with this one-time link:\n{link}")
        server.run()


def open_workstation(store: Store, barcode: str, profile: Profile | None = None) -> None:
    """Serve a demonstration's store on a free port, and open a browser on a slide, signed in."""
    import webbrowser

    from scanner.web.serving import open_server

    with open_server(store, Address(port=0), profile) as server:
        link = server.guest_link(barcode)
        say(f"Opening the workstation. If no browser appears, use this one-time link:\n{link}")
        say("Press Ctrl-C to stop it.")
        # A text browser would not return, so it gets a thread.
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        server.run()
