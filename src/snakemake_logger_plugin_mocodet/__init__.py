"""Snakemake's logger plug-in `mocodet`, through which `mocodet train` follows the workflow.

Snakemake finds plug-ins by the name of their package, so this one cannot be part of `mocodet`.
"""

import logging

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent


class LogHandler(LogHandlerBase):
    """Announces the planned jobs and errors. Snakemake's own text goes where it would without it."""

    writes_to_stream = writes_to_file = needs_rulegraph = False
    has_filter = has_formatter = True

    def emit(self, record: logging.LogRecord) -> None:
        from mocodet.jobs.events import Event  # every workflow in this environment imports the plug-in

        facts = vars(record)
        if facts.get("event") == LogEvent.RUN_INFO and "stats" in facts:
            jobs = {rule: count for rule, count in facts["stats"].items() if rule != "total"}
            Event("planned", jobs=jobs).announce()
        elif facts.get("event") == LogEvent.JOB_ERROR:
            Event("failure", f"a job of the rule {facts['rule_name']} failed").announce()
        elif facts.get("event") == LogEvent.ERROR:
            Event("failure", " ".join(record.getMessage().partition("Wildcards:")[0].split())).announce()
