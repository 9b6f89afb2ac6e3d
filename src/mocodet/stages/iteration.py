"""One iteration of the evolution, as a stage of the detector.

The workflow runs these same steps as separate rules, over all images at once.
"""

from dataclasses import dataclass

from mocodet.evolve.components import ComponentDetectors, corrections
from mocodet.evolve.fusion import fusion_features
from mocodet.evolve.store import DRAWN_MAP, FINAL_MAP, Block, Store
from mocodet.learners.folds import apply_linear
from mocodet.learners.linear import Linear
from mocodet.moco.descriptor import Moco
from mocodet.moco.maps import drawn_neighbourhoods, final_neighbourhoods, part_neighbourhoods
from mocodet.stages.image import ClassState, ImageState


@dataclass(frozen=True)
class Evolved:
    """One class's evolved detector."""

    mocos: dict[str, Moco]  # the descriptors of the maps that it uses
    detectors: tuple[ComponentDetectors, ...]
    fusion: tuple[Linear, ...]

    def context(self, state: ClassState) -> list[Block]:
        grid, candidates, blocks = state.grid, state.candidates, []
        for name, moco in self.mocos.items():
            if name == FINAL_MAP:
                values = final_neighbourhoods(
                    grid, state.final_map, candidates, state.score - state.calibrated, moco.lattice
                )
            elif name == DRAWN_MAP:
                values = drawn_neighbourhoods(grid, candidates, state.score, moco.lattice)
            else:
                values = part_neighbourhoods(grid, state.parts, candidates, state.part_changes, moco.lattice)
            blocks.append(Block(name, moco.encode(values, candidates.mirrored), moco))
        return blocks


@dataclass(frozen=True)
class Iteration:
    classes: dict[str, Evolved]

    def apply(self, scene: ImageState) -> None:
        for label, state in scene.classes.items():
            model, component = self.classes[label], state.candidates.component
            state.context = model.context(state)
            changes = corrections(model.detectors, Store(state.blocks + state.context), component, state.fold)
            x = fusion_features(
                state.start + changes[:, 0], state.score, component, len(model.detectors[0].own)
            )
            state.score, state.part_changes = apply_linear(model.fusion, x, state.fold)[:, 0], changes[:, 1:]
