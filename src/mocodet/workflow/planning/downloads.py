"""What a run must fetch before it can be planned."""

from pathlib import Path

from mocodet.core.files import write_text
from mocodet.jobs.job import Job
from mocodet.jobs.run import RunSettings
from mocodet.workflow.config import Downloads, Run
from mocodet.workflow.planning.inputs import sides_of
from mocodet.workflow.planning.sources import source_of


def needs_images(run: RunSettings) -> bool:
    folder = Path(run.data.folder)
    return run.data.download and not (folder.is_dir() and any(folder.iterdir()))


def missing_models(run: RunSettings, downloads: Downloads) -> dict[str, str]:
    """Those of the run's models that can be downloaded, with their checksums."""
    source = source_of(run)
    labels = source.scanned_labels(sides_of(run.data, source)[0], run.classes)
    missing = {file.name for file in source.downloads(labels) if not file.exists()}
    return {name: checksum for name, checksum in downloads.release5.files.items() if name in missing}


class DownloadJob(Job):
    name = "download"

    settings: dict
    downloads: Downloads

    def run(self, out: Path) -> None:
        from mocodet.data.download import download_files, download_voc07

        run, images, models = Run(**self.settings), self.downloads.voc07, self.downloads.release5
        if needs_images(run):
            download_voc07(run.data.folder, images.mirrors, images.files)
        download_files(run.baseline.folder, models.mirrors, missing_models(run, self.downloads))
        write_text(out, "")
