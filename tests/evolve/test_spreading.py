import numpy as np
from synthetic import candidates_at

from mocodet.baselines.protocol import FINAL_MAP
from mocodet.core.grids import Grid
from mocodet.evolve.components import ComponentDetectors, Correction
from mocodet.evolve.fusion import Evolved
from mocodet.evolve.state import ClassState
from mocodet.learners.linear import Linear
from mocodet.moco.descriptor import Moco
from mocodet.settings import Lattice, MocoSettings
from mocodet.stages.image import ImageState
from mocodet.stages.iteration import Iteration


def scores_by_iteration(evidence):
    """Two candidates, 6 cells apart. The evidence lies 6 cells beyond the second: 12 from the first,
    whose lattice and smoothing reach 8. The detector adds up the 0th-order context."""
    grid = Grid(np.array([200, 400]), np.array([8.0]))
    flat = np.full(grid.starts[-1], 20, np.uint8)
    grid.level(flat, 0)[8:13, 21:24] = evidence
    state = ClassState(candidates_at([[0, 10, 10], [0, 10, 16]]), grid, {FINAL_MAP: flat})
    moco = Moco.draw(MocoSettings(orders=("zeroth",)), Lattice(levels=1), np.random.default_rng(0))
    adder = Correction(1 + np.arange(25), linear=Linear(np.full((1, 25), 0.01, np.float32), np.array([-5.0])))
    as_it_is = Linear(np.float32([[1, 0]]), np.zeros(1))
    iteration = Iteration(
        {"thing": Evolved({FINAL_MAP: moco}, (ComponentDetectors(adder, ()),), (as_it_is,))}
    )
    scene, scores = ImageState(np.empty((200, 400, 3)), {"thing": state}), []
    for _ in range(2):
        iteration.apply(scene)
        scores.append(state.score)
    return np.array(scores)


def test_evidence_from_beyond_one_lattice_arrives_in_iteration_2():
    first, second = scores_by_iteration(255) - scores_by_iteration(20)
    assert first[0] == 0 < first[1]
    assert second[0] > 0.5
