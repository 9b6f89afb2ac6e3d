"""The ways to score detections, and what to call their figures."""

from math import inf
from typing import NamedTuple


class Protocol(NamedTuple):
    title: str
    measure: str = "mAP"  # of all classes
    heading: str = "AP"  # of one
    sign: int = 1  # -1 where less is better

    @property
    def column(self) -> str:
        return self.heading.lower().replace(" ", "_")

    @property
    def final_file(self) -> str:
        return f"final_{self.measure.lower().replace(' ', '_')}.txt"


PROTOCOLS = {
    "voc07": Protocol("VOC 2007 11-point AP, overlap 0.5, difficult boxes ignored"),
    "voc12": Protocol("VOC 2012 area under the curve, overlap 0.5, difficult boxes ignored"),
    "coco": Protocol("COCO 101-point AP over overlaps 0.5 to 0.95"),
    "caltech": Protocol("Caltech log-average miss rate, 0.01 to 1 FPPI", "miss rate", "miss rate", -1),
}

WHOLE = inf  # the visibility of a pedestrian without an occlusion box


class Subset(NamedTuple):
    """The pedestrians that the Caltech protocol asks for."""

    heights: tuple[float, float]  # from, and below
    visibility: tuple[float, float]  # from and to


SUBSETS = {
    "reasonable": Subset((50, inf), (0.65, WHOLE)),
    "all": Subset((20, inf), (0.2, WHOLE)),
    "large": Subset((100, inf), (WHOLE, WHOLE)),
    "near": Subset((80, inf), (WHOLE, WHOLE)),
    "medium": Subset((30, 80), (WHOLE, WHOLE)),
    "far": Subset((20, 30), (WHOLE, WHOLE)),
    "unoccluded": Subset((50, inf), (WHOLE, WHOLE)),
    "partial": Subset((50, inf), (0.65, 1)),
    "heavy": Subset((50, inf), (0.2, 0.65)),
}
REASONABLE = SUBSETS["reasonable"]
