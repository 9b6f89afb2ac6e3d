import pytest
import yaml
from workflow.project import ROOT

from mocodet.core.errors import InputError
from mocodet.jobs.cache import slug
from mocodet.workflow.config import Run, read_config


def shipped():
    return yaml.safe_load((ROOT / "config.yaml").read_text()) | yaml.safe_load(
        (ROOT / "tables.yaml").read_text()
    )


def test_the_config_spells_out_the_defaults():
    shared = {key: value for key, value in shipped().items() if key in Run.model_fields}
    assert shared == Run().model_dump(mode="json")
    assert read_config(shipped()).runs["voc07"] == Run()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"evolutoin": {}}, "evolutoin: unknown key"),
        ({"evolution": {"xi": "low"}}, "evolution.xi: .*'low'"),
        ({"evolution": {"min_iterations": 7}}, "evolution: min_iterations"),
        ({"runs": {"a": {"maps": {"lattice": {"width": 10}}}}}, "runs.a.maps.lattice.width: must be odd"),
        ({"runs": {"a": {"descriptors": ["sift"]}}}, "runs.a.descriptors: sift is not one of"),
        ({"runs": {"a": {"extends": "b"}, "b": {"extends": "a"}}}, "b builds on 'a'"),
        ({"scan": {"fast": True}, "maps": {"use": ["final"]}}, "with scan.fast, maps.use can only be"),
        ({"runs": {"../a": {}}}, "cannot name a folder"),
        (
            {
                "tables": {
                    "t": {
                        "title": "",
                        "run": "a",
                        "variants": {"x": {}, "y": {"settings": {"classes": ["cat"]}}},
                    }
                }
            },
            "same data",
        ),
    ],
)
def test_a_fault_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        read_config({"runs": {"a": None}} | change)


def test_a_run_overrides_single_keys_and_its_own_folder_is_never_filled_with_voc():
    runs = {"a": {"evolution": {"xi": 1}}, "b": {"extends": "a", "data": {"folder": "mine"}}}
    config = read_config({"evolution": {"max_iterations": 2}, "runs": runs})
    assert (config.runs["b"].evolution.xi, config.runs["b"].evolution.max_iterations) == (1, 2)
    assert config.runs["a"].data.download and not config.runs["b"].data.download


def test_labels_get_distinct_file_names():
    labels = ["car", "Car", "a/b", "a b", "a_b", "灯", "火", "x" * 300]
    assert slug("car") == "car"
    assert len({slug(label).lower() for label in labels}) == len(labels)
    assert all(len(slug(label)) < 60 and "/" not in slug(label) for label in labels)
