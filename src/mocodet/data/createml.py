"""Apple's CreateML JSON: a list of images, each with boxes as a centre and a size in pixels."""

from mocodet.data.entries import Box, Entry, note_unused, splits_by_file
from mocodet.data.folder import Folder
from mocodet.data.shapes import centred
from mocodet.data.text import number, read_json, read_marks, records, tidy


def count_annotated(folder: Folder) -> int:
    return sum(
        read_marks(folder.root / file).count(b'"annotations"') for file in folder.json_files("createml")
    )


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    entries = []
    for file in folder.json_files("createml"):
        for where, record in records(read_json(folder.root / file), str(folder.root / file), "annotations"):
            image = folder.listed_image(str(record.get("image") or record.get("imagefilename")), file, where)
            boxes = []
            for place, item in records(
                record["annotations"], f"{where}, annotations", "label", "coordinates"
            ):
                given = item["coordinates"] if isinstance(item["coordinates"], dict) else {}
                values = (number(given.get(key), f"{place}, {key}") for key in ("x", "y", "width", "height"))
                boxes.append(Box(tidy(item["label"]), centred(*values)))
            entries.append(Entry(image, file, splits_by_file(image, file), boxes))
    note_unused(folder.images, entries, "no JSON file lists it", notes)
    return entries
