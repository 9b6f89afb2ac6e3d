"""Training the folds' heads side by side. Every step's randomness follows from its number."""

import hashlib
import logging
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import torch
from torch import nn

from mocodet.baselines.dense.samples import Sample
from mocodet.baselines.dense.schedule import BATCH, has_bfloat16
from mocodet.baselines.dense.training.batches import Objects, batch_of, epoch_order
from mocodet.baselines.dense.training.loss import first_loss, proposals_of, second_loss
from mocodet.baselines.dense.training.network import Head
from mocodet.baselines.dense.training.optimiser import optimisers_of, set_rates
from mocodet.core import hdf5
from mocodet.core.threads import one_thread
from mocodet.jobs.events import done
from mocodet.learners.folds import generator

log = logging.getLogger(__name__)

TURN = 20  # steps, after which another head may get the core
SAVED_EVERY = 30  # seconds
LONGEST_GRADIENT = 10


class Trainer:
    """One head. `images` has the views of each, `scale` is the projection's; `seed` ends with the fold."""

    def __init__(
        self,
        images: Sequence[Sequence[Sample]],
        scale: np.ndarray,
        classes: int,
        width: int,
        crop: int,
        steps: int,
        seed: tuple[int, int],
    ) -> None:
        self._images, self._scale, self._crop, self._seed = images, scale, crop, seed
        self.step, self.steps, self.loss = 0, steps, np.nan
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._is_halved = self._device == "cpu" and has_bfloat16()
        torch.manual_seed(generator(*seed, "weights").integers(2**31))
        self.head = Head(len(scale), width, classes)
        self.head.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
        self._optimisers = optimisers_of(self.head)
        self._epoch, self._order = -1, np.empty(0)

    def advance(self, steps: int) -> None:
        with one_thread():  # so that the number of cores changes no result
            torch.set_num_threads(1)
            losses = [self._take_step() for _ in range(min(steps, self.steps - self.step))]
        self.loss = float(np.mean(losses))

    def _take_step(self) -> float:
        rng = generator(*self._seed, "step", self.step)
        views = [self._images[number] for number in self._next_images()]
        samples = [own[int(rng.integers(len(own)))] for own in views]
        cells, pixels, objects = batch_of(samples, self._scale, self._crop, rng)
        objects = Objects(*(column.to(self._device) for column in objects))
        with torch.autocast("cpu", enabled=self._is_halved):
            look = self.head(cells.to(self._device), pixels.to(self._device))
            proposals = proposals_of(look, objects, rng)
            logits, corrected = self.head.look_again(look.maps, proposals)
        for features in look.maps:  # the second look's gradient has the other layout, which would spread
            features.register_hook(_channels_last)
        loss = first_loss(look, objects) + second_loss(proposals, logits, corrected, objects)
        loss.backward()
        nn.utils.clip_grad_norm_(
            self.head.parameters(), LONGEST_GRADIENT, error_if_nonfinite=True, foreach=True
        )
        for optimiser in self._optimisers:
            set_rates(optimiser, self.step, self.steps)
            optimiser.step()
            optimiser.zero_grad()
        self.step += 1
        return loss.item()

    def _next_images(self) -> np.ndarray:
        epoch, batch = divmod(self.step, -(-len(self._images) // BATCH))
        if epoch != self._epoch:
            self._epoch, self._order = (
                epoch,
                epoch_order(self._images, generator(*self._seed, "epoch", epoch)),
            )
        return self._order[batch]

    def save(self, file: Path) -> None:
        states = tuple(
            tuple(map(_as_arrays, optimiser.state_dict()["state"].values())) for optimiser in self._optimisers
        )
        hdf5.save(file, code=_code(), step=self.step, head=_as_arrays(self.head.state_dict()), states=states)

    def resume(self, file: Path) -> None:
        """From what `save` wrote, if there is such a file and this code wrote it."""
        if not file.exists() or hdf5.load(file, "code") != _code():
            return
        self.step = hdf5.load(file, "step")
        self.head.load_state_dict(_as_tensors(hdf5.load(file, "head", dict[str, np.ndarray])))
        saved = hdf5.load(file, "states", tuple[tuple[dict[str, np.ndarray], ...], ...])
        for optimiser, states in zip(self._optimisers, saved, strict=True):
            state = dict(enumerate(map(_as_tensors, states)))
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        log.info("resuming at step %d of %d", self.step, self.steps)


def train_together(trainers: Sequence[Trainer], checkpoints: Sequence[Path], threads: int) -> None:
    """The heads take turns on the threads, so that three heads keep two cores busy to the end."""
    files, saved = dict(zip(trainers, checkpoints, strict=True)), dict.fromkeys(trainers, time.monotonic())
    for trainer, file in files.items():
        trainer.resume(file)
    with ThreadPoolExecutor(threads) as pool:
        turns: dict[Future, Trainer] = {pool.submit(own.advance, TURN): own for own in trainers}
        while turns:
            for turn in wait(turns, return_when=FIRST_COMPLETED).done:
                turn.result()
                trainer = turns.pop(turn)
                if trainer.step < trainer.steps:
                    if time.monotonic() - saved[trainer] > SAVED_EVERY:
                        trainer.save(files[trainer])
                        saved[trainer] = time.monotonic()
                    turns[pool.submit(trainer.advance, TURN)] = trainer
                if trainer is trainers[0]:
                    share = trainer.step / trainer.steps
                    log.info(
                        "step %d of %d: loss %.2f",
                        trainer.step,
                        trainer.steps,
                        trainer.loss,
                        extra=done(share),
                    )


def _as_arrays(tensors: dict[str, torch.Tensor]) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}


def _as_tensors(arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    """In the weights' layout, which the fused optimiser takes for granted."""
    return {name: _channels_last(torch.tensor(array)) for name, array in arrays.items()}


def _channels_last(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.contiguous(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor


def _code() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
