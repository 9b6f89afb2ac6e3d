from pathlib import Path

from mocodet.core.files import write_text
from mocodet.data.download import download_files, download_voc07
from mocodet.workflow.config import Downloads, Run
from mocodet.workflow.job import run
from mocodet.workflow.planning.inputs import missing_models, needs_images


def job(out: Path, settings: Run, downloads: Downloads):
    if needs_images(settings):
        download_voc07(settings.data.folder, downloads.voc07.mirrors, downloads.voc07.files)
    download_files(settings.baseline.folder, downloads.release5.mirrors, missing_models(settings, downloads))
    write_text(out, "")


run(job, snakemake, settings=snakemake.params.settings, downloads=snakemake.params.downloads)
