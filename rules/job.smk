# The rule that every cached job extends.


rule job:
    """What every cached job has. The stage's module in src/mocodet has its class, whose `run` does the work."""
    output:
        cached("job"),
    log:
        "results/cache/{stage}/{key}/{item}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **limits(megabytes=2000, minutes=15),
    params:
        code=code,
        command=cached_command,
    shell:
        "{params.command:q} {log:q}"
