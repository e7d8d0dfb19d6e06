"""A scan's runs over time."""

from importlib.metadata import version
from typing import Any, NamedTuple

from sqlalchemy import select

from scanner.screening.recipe import Recipe
from scanner.store.database import Store
from scanner.store.schema.results import runs, summaries


class PastRun(NamedTuple):
    id: int
    settings: dict[str, Any]
    model_sha256: str
    software_version: str
    status: str | None
    """None until it is summed up."""
    priority: float | None
    flagged: int | None

    def follows(self, recipe: Recipe) -> bool:
        """A model is known by its content, not by the folder that it was loaded from."""
        wanted = recipe.settings.model_dump(mode="json") | {"model": self.settings.get("model")}
        same_code = (self.model_sha256, self.software_version) == (
            recipe.model.sha256,
            version("papscan"),
        )
        return same_code and self.settings == wanted


def runs_of(store: Store, scan_id: int) -> list[PastRun]:
    """Newest first."""
    joined = runs.outerjoin(summaries)
    columns = (runs.c[name] if name in runs.c else summaries.c[name] for name in PastRun._fields)
    query = select(*columns).select_from(joined).where(runs.c.scan_id == scan_id)
    with store.read() as db:
        return [PastRun(*row) for row in db.execute(query.order_by(runs.c.id.desc()))]
