import pytest
from data.exports import BOXES, SPLITS, boxes_of, edit, photo, splits_of, voc_xml, write, write_voc

from mocodet.core.errors import InputError
from mocodet.data.read import read_dataset

PART = (
    "<part><name>hand</name><bndbox><xmin>2</xmin><ymin>2</ymin><xmax>9</xmax><ymax>9</ymax></bndbox></part>"
)


@pytest.fixture
def root(tmp_path):
    return write_voc(tmp_path)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("Annotations/000001.xml", "<object>", "<object>" + PART),
        ("Annotations/000001.xml", "<xmin>1<", "<xmin>0<"),
        ("Annotations/000001.xml", "<width>80<", "<width>0<"),
        ("Annotations/000001.xml", "<name>cat", "<name>\n  cat "),
        ("Annotations/000001.xml", "ö", "o\u0308"),
        ("Annotations/000001.xml", "<annotation>", "\ufeff<annotation><filename>stale</filename>"),
        ("Annotations/000001.xml", "<name>", "<difficult>Unspecified</difficult><name>"),
        ("ImageSets/Main/test.txt", "000004", "\ufeff000004 \r\n\r\n"),
        ("ImageSets/Main/test.txt", "000004", "C:\\data\\JPEGImages\\000004.JPG"),
        ("ImageSets/Main/test.txt", "000004", "000004  1"),
    ],
)
def test_awkward_files_read_like_clean_ones(root, file, old, new):
    edit(root / file, old, new)
    dataset = read_dataset(root)
    assert (boxes_of(dataset), splits_of(dataset), dataset.notes) == (BOXES, SPLITS, ())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</annotation>", "", "not valid XML"),
        ("</bndbox>", "</bndbox><bndbox/>", "object 1: has 2 <bndbox>"),
        ("<name>cat</name>", "", "object 1: has no <name>"),
        ("<xmax>30<", "<xmax>nan<", "<xmax>: expected a number"),
        ("<name>", "<difficult>maybe</difficult><name>", "expected 0 or 1"),
    ],
)
def test_broken_annotations_are_named(root, old, new, cause):
    edit(root / "Annotations/000001.xml", old, new)
    with pytest.raises(InputError, match=rf"000001\.xml.*{cause}"):
        read_dataset(root)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("Annotations/000004.xml", r"test\.txt, line 1.*no annotation 000004\.xml"),
        ("JPEGImages/000004.jpg", "image 000004 is missing"),
    ],
)
def test_listed_files_must_exist(root, file, message):
    (root / file).unlink()
    with pytest.raises(InputError, match=message):
        read_dataset(root)


def test_the_extension_may_have_any_case_and_misstate_the_format(root):
    (root / "JPEGImages/000004.jpg").unlink()
    photo(root / "JPEGImages/000004.JPG", format="PNG")
    assert boxes_of(read_dataset(root)) == BOXES


def test_two_images_with_one_stem_need_the_filename(root):
    photo(root / "JPEGImages/000004.png")
    with pytest.raises(InputError, match=r"could mean .*\.jpg or .*\.png"):
        read_dataset(root)
    edit(root / "Annotations/000004.xml", "<size>", "<filename>000004.png</filename><size>")
    assert list(read_dataset(root).subset("test").images["path"]) == ["JPEGImages/000004.png"]


def test_difficult_is_kept(root):
    edit(root / "Annotations/000004.xml", "<name>cat", "<difficult>1</difficult><name>cat")
    assert list(read_dataset(root).subset("test").boxes["difficult"]) == [True, False]


def test_an_image_in_two_lists_is_a_test_image(root):
    edit(root / "ImageSets/Main/train.txt", "000001", "000001\n000004")
    dataset = read_dataset(root)
    assert splits_of(dataset) == SPLITS
    assert dataset.notes == ("JPEGImages/000004.jpg: listed in test and train; kept in test only",)


def test_files_without_a_partner_are_noted(tmp_path):
    write_voc(tmp_path, images="", labels="", lists=False)
    photo(tmp_path / "new.jpg")
    (tmp_path / "b.v2.jpg").unlink()
    notes = read_dataset(tmp_path).notes
    assert [note.split(": skipped")[0] for note in notes[:2]] == ["b.v2.xml", "new.jpg"]


@pytest.mark.parametrize(
    ("corners", "kept", "note"),
    [
        ((60, 10, 90, 30), [(60, 10, 80, 30)], "clipped"),
        ((75, 10, 120, 30), [], "outside"),
        ((90, 70, 120, 99), [], "outside"),
        ((30, 10, 20, 30), [], "inverted"),
        ((30, 10, 31, 11), [], "pixel across"),
    ],
)
def test_odd_boxes_are_clipped_or_skipped(root, corners, kept, note):
    write(root / "Annotations/000004.xml", voc_xml([("cat", *corners)]))
    dataset = read_dataset(root)
    assert [row[2:] for row in boxes_of(dataset.subset("test"))] == kept
    assert note in dataset.notes[0]


@pytest.mark.parametrize(
    ("recorded", "expected", "notes"),
    [((60, 80), (60, 80, True), 0), ((80, 60), (80, 60, False), 1), ((30, 40), (60, 80, True), 1)],
)
def test_the_orientation_agrees_with_the_recorded_size(root, recorded, expected, notes):
    photo(root / "JPEGImages/000004.jpg", orientation=6)
    write(root / "Annotations/000004.xml", voc_xml([], recorded))
    test = read_dataset(root).subset("test")
    assert tuple(test.images.loc[0, ["width", "height", "upright"]]) == expected
    assert len(test.notes) == notes
