"""The images that an OME-TIFF's XML places in that file."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element, fromstring

from scanner.imaging.faults import stack_error
from scanner.readers.sources import believable_size

UM_PER_UNIT = {
    **dict.fromkeys(("um", "\N{MICRO SIGN}m", "\N{GREEK SMALL LETTER MU}m", "\\u00B5m"), 1.0),
    "micron": 1.0,
    "microns": 1.0,
    "nm": 1e-3,
    "mm": 1e3,
    "cm": 1e4,
    "m": 1e6,
    "inch": 25_400.0,
}

_RGB_NAMES = (("red", "r"), ("green", "g"), ("blue", "b"))
_RGB_COLOURS = (0xFF0000, 0x00FF00, 0x0000FF)


@dataclass(frozen=True)
class OmeImage:
    name: str
    pages: list[int]
    """One page, or the red, green and blue ones."""
    um_per_px: float | None
    stage_um: tuple[float, float] | None


def ome_images(xml: str, file_name: str) -> list[OmeImage]:
    root = fromstring(xml)
    images = []
    for image in root.iterfind("{*}Image"):
        pixels = image.find("{*}Pixels")
        here = [data for data in image.iterfind("*/{*}TiffData") if _is_here(data, root, file_name)]
        if pixels is None or not here:
            continue
        size_um = believable_size(*(_um(pixels, f"PhysicalSize{axis}") for axis in "XY"))
        images.append(
            OmeImage(image.get("Name", ""), _pages(pixels, here), size_um, _place(pixels))
        )
    return images


def _is_here(data: Element, root: Element, file_name: str) -> bool:
    file = data.find("{*}UUID")
    return file is None or file.text == root.get("UUID") or file.get("FileName") == file_name


def _pages(pixels: Element, here: list[Element]) -> list[int]:
    channels = pixels.findall("{*}Channel")
    samples = int(channels[0].get("SamplesPerPixel", 1)) if channels else 1
    depth, times, colours = (int(pixels.get(f"Size{axis}", 1)) for axis in "ZTC")
    planes = depth * times * max(1, colours // samples)
    first = int(here[0].get("IFD", 0))
    if planes == 1:
        return [first]
    order = [_primary(channel) for channel in channels]
    if planes != 3 or sorted(order) != [0, 1, 2] or len(here) < len(pixels.findall("{*}TiffData")):
        raise stack_error(planes)
    pages = {int(data.get("FirstC", 0)): int(data.get("IFD", 0)) for data in here}
    return [pages.get(order.index(c), first + order.index(c)) for c in range(3)]


def _primary(channel: Element) -> int:
    """0, 1 or 2 if the channel is named red, green or blue, or has no name but that colour."""
    name = channel.get("Name", "").strip().lower()
    colour = int(channel.get("Color", -1)) >> 8 & 0xFFFFFF
    for index, names in enumerate(_RGB_NAMES):
        if name in names or (not name and colour == _RGB_COLOURS[index]):
            return index
    return -1


def _place(pixels: Element) -> tuple[float, float] | None:
    plane = pixels.find("{*}Plane")
    x_um, y_um = (None if plane is None else _um(plane, f"Position{axis}") for axis in "XY")
    return None if x_um is None or y_um is None else (x_um, y_um)


def _um(element: Element, name: str) -> float | None:
    value, factor = element.get(name), UM_PER_UNIT.get(element.get(f"{name}Unit", "um"))
    return float(value) * factor if value and factor else None
