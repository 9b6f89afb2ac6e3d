"""Training boosted trees with LightGBM, on one thread and reproducibly."""

import lightgbm
import numpy as np

from mocodet.learners.trees import Trees, TreeSettings

MIN_LEAF = 20

_BINNING = {
    "max_bin": 15,
    "bin_construct_sample_cnt": 500,  # enough for 15 bins, and most of the cost on wide tables
    "enable_bundle": False,
    "is_enable_sparse": False,
    "feature_pre_filter": False,
    "use_missing": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbosity": -1,
}


class Booster:
    """Binned examples, on any subset of which trees can be grown."""

    def __init__(self, x: np.ndarray, positive: np.ndarray) -> None:
        self._positive, self._width = positive, x.shape[1]
        self._data = lightgbm.Dataset(x, positive, params=_BINNING).construct() if x.size else None

    def fit(
        self, rows: np.ndarray, offset: np.ndarray, settings: TreeSettings, rng: np.random.Generator
    ) -> tuple[Trees, np.ndarray]:
        """Trees that correct the logits `offset` of the ascending `rows`, and each feature's total gain."""
        positives = self._positive[rows].sum()
        if (
            self._data is None
            or not settings.rounds
            or len(rows) < 2 * MIN_LEAF
            or positives in (0, len(rows))
        ):
            return Trees.from_lightgbm([], settings.depth), np.zeros(self._width)
        subset = self._data.subset(rows.tolist()).construct().set_init_score(offset)
        parameters = _BINNING | {
            "objective": "binary",
            "metric": "none",
            "learning_rate": settings.rate,
            "max_depth": settings.depth,
            "num_leaves": 2**settings.depth,
            "min_data_in_leaf": MIN_LEAF,
            "feature_fraction": settings.feature_fraction,
            "lambda_l2": settings.l2,
            "seed": int(rng.integers(2**31)),
        }
        booster = lightgbm.train(parameters, subset, settings.rounds, keep_training_booster=True)
        roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
        return Trees.from_lightgbm(roots, settings.depth), booster.feature_importance("gain")
