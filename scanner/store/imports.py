"""An import's plan, which changes as empty glass is found and bad files are replaced."""

from collections.abc import Collection, Iterable
from dataclasses import asdict

from sqlalchemy import bindparam, delete, exists, insert, select

from scanner.geometry import Transform
from scanner.readers.imported import ImportedImage
from scanner.store.database import Store
from scanner.store.schema.glass import sites, tiles
from scanner.store.schema.imports import images
from scanner.store.schema.results import screenings
from scanner.tiles import Site


def imported_images(store: Store, scan_id: int) -> dict[str, ImportedImage]:
    with store.read() as db:
        rows = db.execute(select(images).where(images.c.scan_id == scan_id))
        return {
            name: ImportedImage(name, file_bytes, width_px, height_px, Transform(*placement))
            for _, name, file_bytes, width_px, height_px, *placement in rows
        }


def revise_plan(
    store: Store,
    scan_id: int,
    withdrawn: Collection[str],
    placed: Iterable[ImportedImage],
    more: Iterable[Site],
) -> None:
    """At once: forget the `withdrawn` pictures, record the `placed` ones and plan `more` sites."""
    site_rows = [asdict(site) | {"scan_id": scan_id} for site in more]
    image_rows = [
        dict(zip(images.c.keys(), (scan_id, *image[:-1], *image.placement), strict=True))
        for image in placed
    ]
    with store.write() as db:
        for name in withdrawn:
            db.execute(delete(sites).where(sites.c.scan_id == scan_id, sites.c.image == name))
            db.execute(delete(images).where(images.c.scan_id == scan_id, images.c.name == name))
        if image_rows:
            db.execute(insert(images).prefix_with("OR REPLACE"), image_rows)
        if site_rows:
            db.execute(insert(sites), site_rows)


def drop_empty_sites(store: Store, scan_id: int, numbers: Collection[int]) -> None:
    """Take bare glass out of the plan."""
    if numbers:
        site = (sites.c.scan_id == scan_id, sites.c.number == bindparam("site"))
        with store.write() as db:
            db.execute(delete(sites).where(*site), [{"site": number} for number in numbers])


def settled_sites(store: Store, scan_id: int) -> set[int]:
    """The sites that have an intact tile which did not fail to be screened."""
    failed = exists().where(screenings.c.tile_id == tiles.c.id, screenings.c.problem.is_not(None))
    query = (
        select(sites.c.number).join(tiles).where(sites.c.scan_id == scan_id, ~tiles.c.lost, ~failed)
    )
    with store.read() as db:
        return set(db.scalars(query))
