from mocodet.core.files import write_text
from mocodet.jobs.cache import as_json

write_text(snakemake.output[0], as_json(snakemake.params.content))
