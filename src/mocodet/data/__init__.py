"""Images, data sets and detection files."""

FORMATS = ["voc", "coco", "yolo", "pennfudan", "caltech"]
