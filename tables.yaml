# `snakemake --cores 32 results/tables/<table>.csv` writes a table and its plot; the target `tables` writes all.
# A variant is a run from config.yaml with changed `settings`, scored at a `stage` of ap.csv (default: final).
# Gains are measured from the first variant. `published` is the paper's figure, for comparison only.
tables:
  figure4:
    title: "MOCO Figure 4: the lattice and the number of pairs"
    run: voc07-ablation
    variants:
      baseline: {stage: baseline}
      7x7x5-128: {stage: iteration-1, settings: {maps: {lattice: {width: 7, height: 7, levels: 5}}, moco: {pairs: 128}}}
      7x7x5-256: {stage: iteration-1, settings: {maps: {lattice: {width: 7, height: 7, levels: 5}}, moco: {pairs: 256}}}
      9x9x7-256: {stage: iteration-1, settings: {maps: {lattice: {width: 9, height: 9, levels: 7}}, moco: {pairs: 256}}}
      11x11x9-256: {stage: iteration-1, settings: {maps: {lattice: {width: 11, height: 11, levels: 9}}, moco: {pairs: 256}}}
      11x11x9-512: {stage: iteration-1, settings: {maps: {lattice: {width: 11, height: 11, levels: 9}}, moco: {pairs: 512}}}
      11x11x9-1024: {stage: iteration-1, settings: {maps: {lattice: {width: 11, height: 11, levels: 9}}, moco: {pairs: 1024}}}
      15x15x11-512: {stage: iteration-1, settings: {maps: {lattice: {width: 15, height: 15, levels: 11}}, moco: {pairs: 512}}}
      15x15x11-1024: {stage: iteration-1, settings: {maps: {lattice: {width: 15, height: 15, levels: 11}}, moco: {pairs: 1024}}}

  figure5:
    title: "MOCO Figure 5: the arrangement of pairs"
    run: voc07-ablation
    variants:
      baseline: {stage: baseline}
      uniform: {stage: iteration-1, settings: {moco: {arrangement: uniform}}}
      polar: {stage: iteration-1, settings: {moco: {arrangement: polar}}}
      gaussian-0.05: {stage: iteration-1, settings: {moco: {variance: 0.05}}}
      gaussian-0.1: {stage: iteration-1, settings: {moco: {variance: 0.1}}}
      gaussian-0.15: {stage: iteration-1, settings: {moco: {variance: 0.15}}}
      gaussian-0.2: {stage: iteration-1, settings: {moco: {variance: 0.2}}}
      gaussian-0.3: {stage: iteration-1, settings: {moco: {variance: 0.3}}}

  table1:
    title: "MOCO Table 1: the length of the high-order descriptor"
    run: voc07-ablation
    variants:
      baseline: {stage: baseline}
      m0: {stage: iteration-1, published: 46.0}
      m8: {stage: iteration-1, published: 46.3, settings: {moco: {orders: [first, high], bins: 8}}}
      m27: {stage: iteration-1, published: 46.7, settings: {moco: {orders: [first, high], bins: 27}}}
      m64: {stage: iteration-1, published: 46.5, settings: {moco: {orders: [first, high], bins: 64}}}
      m125: {stage: iteration-1, published: 46.1, settings: {moco: {orders: [first, high], bins: 125}}}

  table2:
    title: "MOCO Table 2: the orders of context"
    run: voc07-ablation
    variants:
      baseline: {stage: baseline}
      none: {stage: iteration-1, settings: {maps: {use: []}}}
      0th: {stage: iteration-1, published: 45.5, settings: {moco: {orders: [zeroth]}}}
      1st: {stage: iteration-1, published: 46.0, settings: {moco: {orders: [first]}}}
      1st+high: {stage: iteration-1, published: 46.7, settings: {moco: {orders: [first, high]}}}
      0th+1st: {stage: iteration-1, published: 46.8, settings: {moco: {orders: [zeroth, first]}}}
      0th+1st+high: {stage: iteration-1, published: 47.2, settings: {moco: {orders: [zeroth, first, high]}}}
      surf: {stage: iteration-1, published: 44.7, settings: {moco: {orders: [surf]}}}
      lbp: {stage: iteration-1, published: 45.0, settings: {moco: {orders: [lbp]}}}

  table3:
    title: "MOCO Table 3: mAP by iteration (the paper starts from class context)"
    run: voc07-paper
    variants:
      baseline: {stage: baseline, published: 35.4}
      iteration-1: {stage: iteration-1, published: 37.6}
      iteration-2: {stage: iteration-2, published: 38.3}
      iteration-3: {stage: iteration-3, published: 38.7}
      iteration-4: {stage: iteration-4, published: 38.8}
      iteration-5: {stage: iteration-5, published: 38.7}
      iteration-6: {stage: iteration-6, published: 38.7}

  table4:
    title: "MOCO Table 4: AP by class"
    run: voc07
    variants:
      baseline:
        stage: baseline
        published: 33.7
        published_by_class:
          {aeroplane: 33.2, bicycle: 60.3, bird: 10.2, boat: 16.1, bottle: 27.3, bus: 54.3, car: 58.2,
           cat: 23.0, chair: 20.0, cow: 24.1, diningtable: 26.7, dog: 12.7, horse: 58.1, motorbike: 48.2,
           person: 43.2, pottedplant: 12.0, sheep: 21.1, sofa: 36.1, train: 46.0, tvmonitor: 43.5}
      class-context:
        run: voc07-class-context
        published: 35.4
        published_by_class:
          {aeroplane: 36.6, bicycle: 62.2, bird: 12.1, boat: 17.6, bottle: 28.7, bus: 54.6, car: 60.4,
           cat: 25.5, chair: 21.1, cow: 25.6, diningtable: 26.6, dog: 14.6, horse: 60.9, motorbike: 50.7,
           person: 44.7, pottedplant: 14.3, sheep: 21.5, sofa: 38.2, train: 49.3, tvmonitor: 43.6}
      moco-paper:
        run: voc07-paper
        published: 38.7
        published_by_class:
          {aeroplane: 41.0, bicycle: 64.3, bird: 15.1, boat: 19.5, bottle: 33.0, bus: 57.9, car: 63.2,
           cat: 27.8, chair: 23.2, cow: 28.2, diningtable: 29.1, dog: 16.9, horse: 63.7, motorbike: 53.8,
           person: 47.1, pottedplant: 18.3, sheep: 28.1, sofa: 42.2, train: 53.1, tvmonitor: 49.3}
      mocodet: {}

  topics:
    title: "Topic context, Table 1 (the paper has a weaker baseline)"
    run: voc07-topic-context
    variants:
      baseline:
        stage: baseline
        published: 26.6
        published_by_class:
          {aeroplane: 28.5, bicycle: 55.0, bird: 0.6, boat: 14.4, bottle: 26.4, bus: 39.6, car: 50.0,
           cat: 16.4, chair: 16.3, cow: 16.7, diningtable: 24.2, dog: 4.9, horse: 45.1, motorbike: 38.2,
           person: 35.1, pottedplant: 8.9, sheep: 17.4, sofa: 22.6, train: 34.0, tvmonitor: 38.2}
      topic-context:
        published: 28.0
        published_by_class:
          {aeroplane: 29.5, bicycle: 55.1, bird: 0.8, boat: 16.1, bottle: 28.6, bus: 41.0, car: 50.3,
           cat: 17.8, chair: 17.3, cow: 17.7, diningtable: 24.6, dog: 10.9, horse: 45.5, motorbike: 40.3,
           person: 35.8, pottedplant: 12.8, sheep: 18.3, sofa: 23.0, train: 34.9, tvmonitor: 39.0}
      class-context: {run: voc07-class-context}
      both: {settings: {class_context: {enabled: true}}}

  moco:
    title: "MOCO's contribution to the final detector"
    run: voc07
    variants:
      without-moco: {settings: {maps: {use: []}}}
      with-moco: {}

  backbones:  # needs the extra `backbone`
    title: "Learned features from three networks"
    run: voc07-mini
    variants:
      hand-made: {settings: {evolution: &once {min_iterations: 0, max_iterations: 1}}}
      resnet18: {settings: {evolution: *once, learned: {enabled: true, backbone: timm/resnet18.a1_in1k}}}
      resnet50: {settings: {evolution: *once, learned: {enabled: true, backbone: timm/resnet50.a1_in1k}}}
      dinov2-small: {settings: {evolution: *once, learned: {enabled: true}}}

  leave-one-out:
    title: "The final detector without each of its parts"
    run: voc07-five
    variants:
      everything: {}
      no-moco: {settings: {maps: {use: []}}}
      no-descriptors: {settings: {descriptors: []}}
      no-appearance: {settings: {appearance: {enabled: false}}}
      no-image-features: {settings: {descriptors: [], appearance: {enabled: false}}}
      no-refinement: {settings: {refinement: {enabled: false}}}
      no-class-context: {settings: {class_context: {enabled: false}}}
      no-topic-context: {settings: {topic_context: {enabled: false}}}
