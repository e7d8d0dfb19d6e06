"""The microscope: live view, calibration, scanning, and driving back to a cell."""

import base64
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field

from drivers.errors import DeviceError
from scanner.acquisition.calibration import Calibration
from scanner.acquisition.instrument import Instrument
from scanner.errors import PapscanError
from scanner.store.barcodes import clean_barcode
from scanner.store.scans import earlier_scans, get_scan
from scanner.store.slides import SlideResult
from scanner.store.tiles import get_tile
from scanner.web.context import (
    PATHOLOGISTS,
    TECHNICIANS,
    Form,
    Here,
    Id,
    Line,
    Person,
    Pixels,
    Workstation,
)
from scanner.web.desk import Job
from scanner.workflows import steering
from scanner.workflows.calibrating import calibrate
from scanner.workflows.revisiting import go_to_point
from scanner.workflows.scanning import resume_scan, scan_slide

router = APIRouter(tags=["instrument"])


class Jog(Form):
    right_um: Annotated[float, Field(ge=-5000, le=5000)] = 0
    down_um: Annotated[float, Field(ge=-5000, le=5000)] = 0
    focus_um: Annotated[float, Field(ge=-100, le=100)] = 0


class TilePoint(Form):
    tile: Id
    x_px: Pixels
    y_px: Pixels


class ScanOrder(Form):
    barcode: Line
    mode: Literal["scan", "rescan", "resume"] = "scan"
    retake: Annotated[frozenset[Id], Field(max_length=1000)] = frozenset()
    """With resume, the numbers of good tiles to take again."""


@dataclass(frozen=True)
class Activity:
    name: str
    done: int
    total: int
    left_s: float | None


@dataclass(frozen=True)
class JobState:
    kind: str
    person: str
    slide: str | None
    running: bool
    stopping: bool
    activities: list[Activity]
    scan: int | None
    error: dict[str, str] | None
    result: SlideResult | None
    um_per_px: float | None
    """What a calibration measured."""


@dataclass(frozen=True)
class State:
    name: str
    job: JobState | None


@dataclass(frozen=True)
class Live:
    picture: str
    """A data URL."""
    x_um: float
    y_um: float
    z_um: float | None
    sharpness: float
    brightness: float
    clipped: float
    simulated: bool


@router.get("/instrument", dependencies=[TECHNICIANS])
def state(here: Here) -> State:
    """The job under way, or else how the last one ended."""
    job = here.desk.job
    return State(here.desk.profile.name, _job_state(here, job) if job else None)


@router.post("/instrument/frame", dependencies=[TECHNICIANS])
def frame(here: Here) -> Live:
    """Take one frame for the live view."""
    live, simulated = here.desk.do(lambda held: (steering.look(held), held.simulated))
    picture = f"data:image/jpeg;base64,{base64.b64encode(live.jpeg).decode()}"
    return Live(picture, *live.position, live.sharpness, live.brightness, live.clipped, simulated)


@router.post("/instrument/jog", dependencies=[TECHNICIANS], status_code=204)
def jog(step: Jog, here: Here) -> None:
    """Move the view or the focus by a step."""
    here.desk.do(lambda held: steering.jog(held, here.desk.profile, **dict(step)))


@router.post("/instrument/spot", dependencies=[TECHNICIANS], status_code=204)
def spot(here: Here) -> None:
    """Go to the middle of the cell spot, homing X and Y first if the stage needs it."""
    here.desk.do(lambda held: steering.go_to_spot(held, here.desk.profile))


@router.post("/instrument/calibrate", dependencies=[TECHNICIANS], status_code=202)
def start_calibration(person: Person, here: Here) -> None:
    """Start `papscan calibrate`."""
    job, profile = Job("calibration", person.username), here.desk.profile
    here.desk.start(
        job, lambda held: calibrate(profile, instrument=held, stop=job.stop, progress=job.progress)
    )
    here.log(person.username, "calibrate")


@router.post("/instrument/scan", dependencies=[TECHNICIANS], status_code=202)
def start_scan(order: ScanOrder, person: Person, here: Here) -> None:
    """Start `papscan scan`. It goes on whatever becomes of the browser."""
    barcode, profile = clean_barcode(order.barcode), here.desk.profile
    job = Job("scan", person.username, barcode)

    def work(held: Instrument) -> SlideResult:
        shared: dict[str, Any] = {"instrument": held, "stop": job.stop, "progress": job.progress}
        if order.mode == "resume":
            return resume_scan(here.store, profile, barcode, retake=order.retake, **shared)
        return scan_slide(here.store, profile, barcode, rescan=order.mode == "rescan", **shared)

    here.desk.start(job, work)
    here.log(person.username, order.mode, barcode)


@router.post("/instrument/stop", dependencies=[TECHNICIANS], status_code=204)
def stop(person: Person, here: Here) -> None:
    """Stop the job under way. Every finished tile is kept."""
    if job := here.desk.running:
        job.stop.set()
        here.log(person.username, f"stop {job.kind}", job.slide)


@router.post("/instrument/go-to", dependencies=[PATHOLOGISTS], status_code=204)
def go_to(point: TilePoint, person: Person, here: Here) -> None:
    """Check the glass and drive to a cell, as `papscan goto` does. It answers on arrival."""
    barcode = get_scan(here.store, get_tile(here.store, point.tile).scan_id).barcode
    job, profile = Job("visit to a cell", person.username), here.desk.profile
    place = (point.tile, point.x_px, point.y_px)
    here.desk.start(
        job, lambda held: go_to_point(here.store, profile, *place, instrument=held, stop=job.stop)
    )
    here.log(person.username, "go to cell", barcode, tile=point.tile)
    job.future.result()


def _job_state(here: Workstation, job: Job) -> JobState:
    running = not job.future.done()
    error = None if running else job.future.exception()
    outcome = None if running or error else job.future.result()
    has_plan = outcome or job.steps.keys() & {"Scanning", "Screening"}
    scans = earlier_scans(here.store, job.slide) if job.slide and has_plan else []
    return JobState(
        job.kind,
        job.person,
        job.slide,
        running,
        stopping=job.stop.is_set(),
        activities=[Activity(name, s.done, s.total, s.left_s) for name, s in job.steps.items()],
        scan=scans[0].id if scans else None,
        error=_explained(error) if error else None,
        result=outcome if isinstance(outcome, SlideResult) else None,
        um_per_px=outcome.um_per_px if isinstance(outcome, Calibration) else None,
    )


def _explained(error: BaseException) -> dict[str, str]:
    if isinstance(error, PapscanError | DeviceError):
        return {"cause": error.cause, "remedy": error.remedy}
    return {
        "cause": "It failed unexpectedly.",
        "remedy": "The store's logs folder has the details.",
    }
