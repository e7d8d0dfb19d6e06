"""One simulated slide, from glass to a picture of its top cells."""

from pathlib import Path

from filelock import FileLock, Timeout

from scanner.errors import ScanError
from scanner.exports.files import written_whole
from scanner.jobs import Progress, no_progress
from scanner.profile.loading import Profile
from scanner.store.database import Store
from scanner.store.scans import earlier_scans
from scanner.store.slides import SlideResult
from scanner.workflows.scanning import scan_slide
from scanner.workflows.top_cells import top_cells_png
from scanner.workflows.upkeep import delete_slide

BARCODE = "DEMO"


def run_demo(
    store: Store, profile: Profile, progress: Progress = no_progress
) -> tuple[SlideResult, Path]:
    """Return the result and its picture. The last demo's slide makes way; a real one never does."""
    try:
        lock = FileLock(store.folder / "demo.lock").acquire(timeout=0)
    except Timeout:
        raise ScanError(f"A demo is running in {store.folder}.", "Let it finish.") from None
    with lock:
        earlier = earlier_scans(store, BARCODE)
        if earlier and all(scan.simulated for scan in earlier):
            delete_slide(store, BARCODE, "papscan demo", "The demo was rerun.", signed_too=True)
        result = scan_slide(store, profile, BARCODE, progress=progress)
        picture = store.folder / "top-cells.png"
        with written_whole(picture, replace=True) as partial:
            partial.write_bytes(top_cells_png(store, result))
    return result, picture
