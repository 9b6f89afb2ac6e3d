"""The settings of a run that belong to no single baseline or stage. `config.yaml` explains them."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from mocodet.data import FORMATS
from mocodet.settings import ScanSettings, Settings, WorkingSizeSettings

Split = Literal["train", "val", "trainval", "test"]


class DataSettings(Settings):
    folder: str = "data/VOC2007"
    more: tuple[str, ...] = ()
    download: bool = True
    format: str | None = None
    negatives: str | None = None
    train: Split = "trainval"
    test: Split = "test"
    test_fifth: int | None = Field(default=None, ge=0, le=4)
    max_images: PositiveInt | None = None
    protocol: Literal["voc07", "voc12", "caltech"] = "voc07"

    @property
    def folders(self) -> tuple[str, ...]:
        return self.folder, *self.more

    @field_validator("format")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        if name is not None and name not in FORMATS:
            raise ValueError(f"must be one of {', '.join(FORMATS)}")
        return name


class BaselineSettings(Settings):
    source: str = "release5"
    folder: str = "data/release5"
    all_classes: bool = False
    keep_maps: bool = False
    shard_size: PositiveInt = 160


class ReportSettings(Settings):
    rivals: dict[str, float] = Field(default_factory=dict)  # result folders, and their height scales


class RunSettings(Settings):
    """A whole run also has the `sections` of every baseline and stage: see `mocodet.workflow.config.Run`."""

    seed: NonNegativeInt = 0
    folds: int = Field(default=3, ge=2, le=20)
    classes: tuple[str, ...] | None = Field(default=None, min_length=1)
    class_jobs: PositiveInt = 32
    data: DataSettings = DataSettings()
    baseline: BaselineSettings = BaselineSettings()
    working_size: WorkingSizeSettings = WorkingSizeSettings()
    scan: ScanSettings = ScanSettings()
    drop_unhelpful: bool = True
    report: ReportSettings = ReportSettings()

    if TYPE_CHECKING:

        def __getattr__(self, section: str) -> Any: ...
