# Any setting of mocodet's config.yaml can be added here. Snakefile: Snakefile
runs:
  cells:
    baseline:
      source: train
    classes: null
    data:
      folder: cells
      format: null
      negatives: null
      protocol: voc12
    learned:
      enabled: false
    scan:
      fast: false
    training:
      mirror: false
    suppression: {overlap: 0.5, voting: null}
