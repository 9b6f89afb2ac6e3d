from mocodet.files import write_text
from mocodet.workflow.cache import as_json

write_text(snakemake.output[0], as_json(snakemake.params.content))
