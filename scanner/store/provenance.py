"""What made a result: the instrument, the model and the software."""

from dataclasses import dataclass

from sqlalchemy import select

from scanner.store.database import Store
from scanner.store.runs import recipe_of
from scanner.store.scans import get_scan
from scanner.store.schema.results import runs


@dataclass(frozen=True)
class Provenance:
    instrument: str
    stain: str | None = None
    model: str | None = None
    model_sha256: str | None = None
    software_version: str | None = None


def provenance_of(store: Store, scan_id: int, run_id: int | None) -> Provenance:
    profile = get_scan(store, scan_id).profile
    instrument = profile["name"] if profile else "imported images"
    if run_id is None:
        return Provenance(instrument)
    recipe = recipe_of(store, run_id)
    with store.read() as db:
        version = db.scalar(select(runs.c.software_version).where(runs.c.id == run_id))
    model = recipe.model
    return Provenance(instrument, recipe.settings.stain, model.card.name, model.sha256, version)
