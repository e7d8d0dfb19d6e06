"""The Python API: the jobs of the command line, as functions. See docs/python.md."""

from drivers.errors import DeviceError
from scanner.errors import PapscanError
from scanner.profile.loading import load_analysis_settings, load_profile
from scanner.store.cells import Cell, CellFilter, list_cells
from scanner.store.database import Store
from scanner.store.slides import SlideResult, get_slide, list_slides
from scanner.vocabulary import Kind, Status
from scanner.workflows.exporting import export_slide
from scanner.workflows.importing import analyze_images, resume_import
from scanner.workflows.reanalysis import reanalyze
from scanner.workflows.reporting import report_pdf
from scanner.workflows.revisiting import go_to_cell
from scanner.workflows.scanning import resume_scan, scan_slide

__all__ = [
    "Cell",
    "CellFilter",
    "DeviceError",
    "Kind",
    "PapscanError",
    "SlideResult",
    "Status",
    "Store",
    "analyze_images",
    "export_slide",
    "get_slide",
    "go_to_cell",
    "list_cells",
    "list_slides",
    "load_analysis_settings",
    "load_profile",
    "reanalyze",
    "report_pdf",
    "resume_import",
    "resume_scan",
    "scan_slide",
]
