"""Images, data sets and detection files."""

FORMATS = [
    "voc",
    "coco",
    "yolo",
    "cvat",
    "labelme",
    "label-studio",
    "createml",
    "csv",
    "kitti",
    "dota",
    "pennfudan",
    "caltech",
]
EXPORT_FORMATS = ["yolo", "coco", "voc", "labelme"]
DRAWING_SUFFIX = ".boxes.jpg"  # of the pictures that `--draw` writes, which are never taken for input
EXPORT_RECORD = ".mocodet-export.json"  # in a folder that `detect --as` wrote
