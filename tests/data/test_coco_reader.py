import pytest
from data.exports import BOXES, LABELS, boxes_of, edit, write, write_coco

from mocodet.core.errors import InputError
from mocodet.data.read import read_dataset

BBOX = '"bbox": [10, 10, 40, 30]'


@pytest.fixture
def file(tmp_path):
    return write_coco(tmp_path) / "test/_annotations.coco.json"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('{"images"', '\ufeff{"images"'),
        ('"image_id": 0', '"image_id": "0"'),
        ('"category_id": 1', '"category_id": 1.0'),
        ("000004.jpg", "/home/someone/000004"),
        ('"file_name"', '"width": null, "height": 0, "file_name"'),
        (BBOX, '"bbox": ["10", "10", "40.0", "30"]'),
        (BBOX, '"bbox": [], "segmentation": [[10, 10, 50, 20, 30, 40]]'),
    ],
)
def test_awkward_files_read_like_clean_ones(tmp_path, file, old, new):
    edit(file, old, new)
    dataset = read_dataset(tmp_path)
    assert (boxes_of(dataset), dataset.labels, dataset.notes) == (BOXES, LABELS, ())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("}]}", "", "line 1: not valid JSON"),
        ('"image_id": 0', '"image_id": 7', "no image has the id 7"),
        ('"category_id": 1', '"category_id": 7', "no category has the id 7"),
        ('{"id": 2', '{"id": 1', "already stands for cat"),
        ("000004.jpg", "000001.jpg", "the image 000001.jpg is missing"),
        ('"file_name"', '"name"', r"images\[0\]: has no file_name"),
        (BBOX, '"bbox": [10, 10, 40]', r"annotations\[0\]: bbox must be"),
        (BBOX, '"area": 3', "neither a bbox nor a polygon"),
    ],
)
def test_broken_files_are_named(tmp_path, file, old, new, cause):
    edit(file, old, new)
    with pytest.raises(InputError, match=rf"test/_annotations\.coco\.json.*{cause}"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("extra", "column"), [('"iscrowd": 1', "ignore"), ('"attributes": {"difficult": true}', "difficult")]
)
def test_flags_are_kept(tmp_path, file, extra, column):
    edit(file, BBOX, f"{BBOX}, {extra}")
    assert list(read_dataset(tmp_path).subset("test").boxes[column]) == [True, False]


def test_an_empty_file_does_not_silently_drop_its_split(tmp_path, file):
    write(file, "")
    with pytest.raises(InputError, match="not valid JSON"):
        read_dataset(tmp_path)


def test_other_json_files_are_noted(tmp_path):
    write_coco(tmp_path, labels="annotations/instances_{}.json")
    write(tmp_path / "annotations/captions_val.json", '{"images": [], "annotations": [{"caption": "a"}]}')
    write(tmp_path / "results_test.json", '[{"image_id": 0}]')
    dataset = read_dataset(tmp_path)
    assert (boxes_of(dataset), len(dataset.notes)) == (BOXES, 2)


def test_two_files_must_agree_on_an_image(tmp_path, file):
    copy = write(file.with_name("copy.json"), file.read_text())
    assert boxes_of(read_dataset(tmp_path)) == BOXES
    edit(copy, BBOX, '"bbox": [1, 1, 9, 9]')
    with pytest.raises(InputError, match=r"different boxes in .* and in test/copy\.json"):
        read_dataset(tmp_path)
