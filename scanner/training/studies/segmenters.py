"""How many of CRIC's labelled nuclei each tile segmenter finds, and among how many objects."""

import numpy as np

from scanner.imaging.codec import decode
from scanner.imaging.prepared import prepare
from scanner.jobs import Progress, counting
from scanner.segmentation.segment import SEGMENTERS, segment
from scanner.training.examples import UM_PER_PX
from scanner.training.public_sets import CREDITS
from scanner.training.scoring import Scored, objects_per_nucleus, share_found
from scanner.training.studies.fields import read_cric
from scanner.training.studies.figures import panels, show_outlines
from scanner.training.studies.findings import Findings, Setup


def run(setup: Setup, progress: Progress) -> Findings:
    fields = read_cric(setup.data)
    findings = Findings(
        f"{len(fields)} fields at {UM_PER_PX} um a pixel. Nothing is fitted to the labels, so the "
        f"split makes no difference.\nCRIC: {CREDITS['CRIC']}"
    )
    title = "The first field: objects red, labelled nuclei yellow"
    findings.figures["objects"], axes = panels(title, 2, 2, (6.4, 5))
    results: dict[str, list[Scored]] = {name: [] for name in SEGMENTERS}
    for field in counting(progress, "Segmenting", fields):
        image = prepare(decode(field.path.read_bytes()), field.um_per_px, UM_PER_PX)
        for ax, name in zip(axes.flat, SEGMENTERS, strict=True):
            objects = segment(image, name)
            every = np.ones(len(objects), bool)
            results[name].append(Scored(field, image.to_source(objects.centres_px), every, every))
            if field is fields[0]:
                show_outlines(ax, image.pixels, nucleus=objects.labels > 0)
                ax.plot(*image.from_source(field.points_px).T, "+", color="yellow")
                ax.set_title(name)
    for name, scored in results.items():
        findings.compare(f"{name}, nuclei found", "", [share_found(scored)] * 2)
        findings.compare(f"{name}, objects a nucleus", "", [objects_per_nucleus(scored)] * 2, ".1f")
    return findings
