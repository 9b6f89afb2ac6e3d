"""How an exported ONNX file does on its run's test images."""

from functools import partial

import numpy as np
import pandas as pd

from mocodet.batch import Batch, Item
from mocodet.chain import Chain
from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.features.backbone.stored import Network
from mocodet.jobs.run import DataSettings
from mocodet.metrics.by_class import class_table
from mocodet.workflow.planning.inputs import tested_images
from mocodet.workflow.planning.record import Record


def scored(model: bytes, chain: Chain, plan: Record, cores: int) -> pd.DataFrame:
    """The table by class of an exported file, on the images that the plan tests on."""
    test = tested_images(DataSettings(**plan.run["data"]), plan.inputs.labels)
    items = [Item(row.image, test.root / row.path, row.upright) for row in test.images.itertuples()]
    detect = partial(_detections, _Exported.of(model), chain.labels)
    tables = []
    for outcome in Batch.of_items(items, chain.memory).run(detect, cores):
        if isinstance(outcome, InputError):
            raise outcome
        tables.append(outcome[1])
    return class_table(pd.concat(tables, ignore_index=True), test.truth, plan.inputs.scored, None)


class _Exported(Network):
    """It was made here from checked parts, and has a loop that the check would refuse."""

    is_foreign = False


def _detections(network: Network, labels: list[str], item: Item) -> pd.DataFrame:
    boxes, scores, numbers = network.run(image=item.pixels())
    table = pd.DataFrame({"image": item.name, "label": np.array(labels)[numbers], "score": scores})
    table[CORNERS] = boxes.astype(float)
    return table
