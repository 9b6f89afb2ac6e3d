# mocodet's settings. These apply to every run; a run under `runs` overrides any of them.
# Unknown keys and bad values are refused. An edit reruns only the stages that it affects.

seed: 0
folds: 3  # every stage is cross-fitted: see docs/method.md
classes: null  # a list of labels; null is all that the training images hold
class_jobs: 32  # the most jobs that a stage has for its classes; with more classes, each job takes several

data:
  folder: data/VOC2007  # in any format of docs/datasets.md
  more: []  # further folders that add to it
  download: true  # fetch VOC 2007 if the folder is missing; off in a run that names its own folder
  format: null  # such as voc, coco or yolo; null recognises it
  negatives: null  # a folder of more training images, without objects
  train: trainval
  test: test
  test_fifth: null  # 0 to 4: test on that seeded fifth of all images instead, for cross-validation
  max_images: null  # at most this many to train on and to test on, those with the classes first
  protocol: voc07  # 11-point AP; voc12 is the area under the curve, and caltech the log-average miss rate

baseline:
  source: release5  # dense (heads on a frozen network), train (a DPM), hog-lbp (a rigid template), or a detector.h5 or .mat file
  folder: data/release5  # <label>_final.mat for each class; release 5's are fetched if missing
  all_classes: false  # scan every class, so that a run on some of them shares the full scan
  keep_maps: false  # store a given baseline's maps though the run reads none, to share the scan of a run that does
  shard_size: 160  # images a job, within a quarter; VOC 2007 then has about 64 shards, two rounds for 32 cores

detections: null  # another detector's boxes in the baseline's place; only `mocodet rescore fit` sets this

# Images are enlarged by `zoom`, but to no more than `megapixels`. null follows the objects' sizes for a
# baseline that is trained, and the model for one that is given. What is still large is cut into tiles.
working_size: {zoom: null, megapixels: null}

# Training a baseline. A round finds each object's best window, then mines so many pixels for negatives.
training:
  mirror: true  # false for classes with a handedness
  c: 0.003  # the SVM's cost of an error; it grows for a class with fewer than 600 objects
  root_rounds: 3
  part_rounds: 6
  round_megapixels: 25
  final_megapixels: 1000
  positives: 2000  # objects, at most
  negatives: 24000  # in the cache, at most

# The most that a trained model has; with few or small objects it gets less. `cell` is in pixels, `cells` is
# a root's area, and `margin` adds cells around the box.
dpm: {cell: 8, lbp: false, views: 3, parts: 8, cells: 78, margin: 0}
hog_lbp: {cell: 4, lbp: true, views: 1, parts: 0, cells: 60, margin: 2}

# The dense baseline, which needs the extra `learned`. It also takes `learned.backbone` and `training.mirror`.
dense:
  minutes: null  # the budget on two cores; null is 10, but less for few images and more for thousands
  views: null  # of each training image that the backbone sees; null follows the budget
  steps: null  # of each fold's head; likewise
  width: 96  # a head's channels
  channels: 256  # principal components of the backbone's features

# The one costly step. Candidates are the windows that later stages rescore.
scan:
  fast: false  # a cascade in place of the exact scan: see docs/speed.md
  overlap: 0.7  # a window is no candidate if its IoU with a better one exceeds this
  floor: null  # candidates score above this; null is -5 for dense, -1.2 for a DPM that the run trains, otherwise -1
  at_least: 4  # but a class keeps this many an image if they pass the benchmark's threshold,
  at_most: null  # after so many, only the best window at each place is a candidate; null is 60 for release 5, otherwise 600
  likely: null  # and only if it scores above this; null is -0.5 for release 5, otherwise -1
  part_lattice: {width: 11, height: 11, levels: 9, stride: 1, kernel: 7, sigma: 1.5}

examples:
  positive: 0.5  # IoU with an object, at least
  negative: 0.4  # IoU with every object, below
  hide_memorised: true  # measure without the windows that the baseline itself was trained on

# f_I, beside the root and part scores, the displacements and the box: geometry, lbp, colour, fhog.
# null is the first three, or none for the dense baseline.
descriptors: null

# Linear classifiers of the box and of the image, on Fisher vectors.
appearance:
  enabled: null  # on, except for the dense baseline
  codebook: {gradient_words: 64, colour_words: 32, images: 200}
  negatives: 8000  # the hardest, for each class; also the most positives
  box_l2: 0.2  # with learned features, `learned` has these two
  scene_l2: 6

# Features from a frozen network, in place of the Fisher vectors. They need the extra `backbone`.
learned:
  enabled: false
  backbone: facebook/dinov2-small  # a name on the Hugging Face hub, or a folder: see docs/learned.md
  megapixels: 0.125  # the size at which it sees an image
  channels: 256  # principal components of its features
  scene_l2: 1  # these three take the place of appearance's and refinement's penalties
  box_l2: 0.02
  refinement_l2: 3000

# Response maps, and the lattice on which the final one is read. `stride` spaces its points, in cells and
# levels; `kernel` and `sigma` are the Gaussian's.
maps:
  # The baseline's `final` map and its `parts`' maps, or a map `drawn` from the candidates' scores; [] is no MOCO.
  # null is [final, parts], or [drawn] for a fast scan, learned features or a baseline that may have memorised
  # the training images.
  use: null
  lattice: {width: 11, height: 11, levels: 9, stride: 1, kernel: 7, sigma: 1.5}
  evolve_parts: false  # give each part a detector, whose scores change its map (section 3.3)

moco:
  orders: [zeroth, first, high]  # also lbp and surf, the rivals of the paper's Table 2
  grid: 5  # 0th order: points along each axis
  pairs: 512
  arrangement: gaussian  # or uniform, polar
  variance: 0.15  # of the Gaussian, as a share of the squared extent
  bins: 27  # m: 8, 27, 64 or 125

selection:
  screened: 500  # columns of each block of the store that LightGBM sees
  features: 192  # kept for each component, at most
  positives: 3000
  negatives: 3000
  trees: {rounds: 40, depth: 3, rate: 0.1, feature_fraction: 0.15, l2: 50}

components:
  learner: trees  # or linear
  trees: {rounds: 150, depth: 3, rate: 0.05, feature_fraction: 0.15, l2: 50}
  linear_l2: 1000
  own_share: 0.2  # capacity of a component's own detector, beside the one that all share
  bootstrap: {rounds: 1, negatives: 4000}

fusion:
  c: 0.01
  relabel_rounds: 3
  bootstrap: {rounds: 2, negatives: 1000}

evolution:
  xi: 0.2  # go on while out-of-fold mAP gains more than this many points
  min_iterations: 0  # go on until this many have run, whatever they gain
  max_iterations: 6

refinement:
  enabled: null  # on, except for the dense baseline, which corrects its own boxes
  min_overlap: 0.4  # IoU of the candidates that it learns from
  l2: 10000  # with learned features, `learned.refinement_l2` counts instead

# `auto` is chosen for each class, out of fold on the training images.
suppression:
  measure: iou  # or own_area, as in release 5
  overlap: auto  # a box goes if it overlaps a better one by more than this
  voting: auto  # a survivor moves to the weighted mean of the boxes with this IoU; null is no voting

class_context: {enabled: true, l2: 10}
topic_context: {enabled: true, topics: 40, l2: 30}
drop_unhelpful: true  # drop appearance, refinement or a context if it does not gain out of fold

report:
  rivals: {}  # Caltech result folders to plot beside ours, with their height scales: {res/HOG: 0.78125}

# Each run delivers to results/<run>/. `extends` starts from another run.
runs:
  voc07:
  voc07-learned: {baseline: {source: dense}}  # needs the extra `learned`
  voc07-mini:
    classes: [bicycle, car, horse, person]
    data: {max_images: 320}
    baseline: {shard_size: 80}
    evolution: {min_iterations: 2}
  voc07-five:  # the MOCO paper's five ablation classes, on the scan of all 20
    classes: [aeroplane, bottle, bus, person, tvmonitor]
    baseline: {all_classes: true}
  voc07-trained:  # no release 5: the baseline is trained too
    classes: [aeroplane, bicycle, car]
    baseline: {source: train}
  voc07-baseline:  # the candidates with nothing learned but their probabilities
    descriptors: []
    appearance: {enabled: false}
    evolution: {max_iterations: 0}
    refinement: {enabled: false}
    suppression: {measure: own_area, overlap: 0.5, voting: null}
    class_context: {enabled: false}
    topic_context: {enabled: false}
    drop_unhelpful: false
  voc07-class-context: {extends: voc07-baseline, class_context: {enabled: true}}
  voc07-topic-context: {extends: voc07-baseline, topic_context: {enabled: true}}
  voc07-paper:  # all that the MOCO paper describes and nothing else, forced to six iterations
    extends: voc07-baseline
    descriptors: [fhog]
    maps: {use: [final, parts], evolve_parts: true}
    evolution: {min_iterations: 6, max_iterations: 6}
  voc07-ablation:  # the setting of its section 4.1: five classes, train -> val, one iteration
    extends: voc07-baseline
    classes: [aeroplane, bottle, bus, person, tvmonitor]
    data: {train: train, test: val}
    baseline: {all_classes: true, keep_maps: true}
    maps: {use: [final]}
    moco: {orders: [first]}
    evolution: {max_iterations: 1}
  caltech:  # annotations/ and videos/; set00-05 to train and set06-10 to test
    data: {folder: data/caltech, protocol: caltech}
    baseline: {source: hog-lbp}
  pennfudan-0:  # five folds, whose detections `mocodet evaluate --split all` pools
    data: {folder: data/PennFudanPed, protocol: caltech, test_fifth: 0}
    baseline: {source: hog-lbp}
  pennfudan-1: {extends: pennfudan-0, data: {test_fifth: 1}}
  pennfudan-2: {extends: pennfudan-0, data: {test_fifth: 2}}
  pennfudan-3: {extends: pennfudan-0, data: {test_fifth: 3}}
  pennfudan-4: {extends: pennfudan-0, data: {test_fifth: 4}}

# Mirrors are tried in order. Each file has its checksum.
downloads:
  voc07:
    mirrors:
      - https://thor.robots.ox.ac.uk/pascal/VOC/voc2007
      - https://pjreddie.com/media/files
    files:
      VOCtrainval_06-Nov-2007.tar: md5:c52e279531787c972589f7e41ab4ae64
      VOCtest_06-Nov-2007.tar: md5:b6e924de25625d8de591ea690078ad9f
  release5:
    mirrors:
      - https://raw.githubusercontent.com/rbgirshick/voc-dpm/c0b88564bd668bcc6216bbffe96cb061613be768/VOC2007
    files:
      aeroplane_final.mat: sha256:a12e17a55a221ee110badd741c82148baed6da2b94107703ced3fc43f08839a6
      bicycle_final.mat: sha256:50b36fa25b7001c04c8a1649254dde3f8d9624e1d3cf7cd15175800cd6c32e14
      bird_final.mat: sha256:9229d32a615aa1abc47b2705082834fa5dc21f432ce4e2b4d7495c9d59995818
      boat_final.mat: sha256:0e8117d2e7bb5435f22017c31fe577a2e603cc4f0e648eb1b0019604d4fd77a2
      bottle_final.mat: sha256:6b1b870dba740c9906bd4c5e188147e6a9761484aaa0c2d729e45249f9ef62fb
      bus_final.mat: sha256:8a3b1c8a1e6cc833da598dfc5d0eedd1744e45a359e5ea9ad1b9f27b2da0240c
      car_final.mat: sha256:2d094acbf5c50ba02a96587b42f2dfd987e71f9981e4d4bff20566a554b85af5
      cat_final.mat: sha256:67023ae3e13649a38dd7900894877e58d3ac85ad00505054f76ae3dcddf8640d
      chair_final.mat: sha256:7e5ee58347e8045c0bc1b5fc35e9d711cc392412fcaedf44e998053b32788092
      cow_final.mat: sha256:10e870fcc4e68ff987976ef0bc57f1b445cc8d97d9f85eaed7f6e3beca801351
      diningtable_final.mat: sha256:cd318095ad40a729d6823e99810803edc25fefecb7c5e017e374ffdf2ebce5d7
      dog_final.mat: sha256:e33504f044021a376f6ad4e92e8da04220c94fbd6e817399ef1d5e07fd57af42
      horse_final.mat: sha256:b7ccf7e2cd6062d1b4118f0301fb9d724d5f0f64d501eaa0d1940ae63d43fda2
      motorbike_final.mat: sha256:25d6cef6def760312071214f9be71740a7e3f5c7de17db56ccc4f275b9a32395
      person_final.mat: sha256:7dc603b3b3072cf40ec71f8c7cae4a8ac09fb6dc72dad2a3c3f37aa23ce629fe
      pottedplant_final.mat: sha256:cd894a822f989f3f4cf15a5c3d02abdf7b6374d4c7d91eee5eefe656e2ec9a2f
      sheep_final.mat: sha256:dc12526703a0c41d38878a06b611259a9e4a665d4d03280a151a389a0fb70761
      sofa_final.mat: sha256:7f8dff3caec2b5aca6faaf79993866ecfd6a785f5b852b8d8bf3a807e654100c
      train_final.mat: sha256:ff07de97b2ff775b4a344fd62e8f7361ba8b73db167dbf3131a75cb34011604b
      tvmonitor_final.mat: sha256:d46de13d1654e6719f00694d345a9456158b42e06975e9c2be87a677b3805f2c
