import pytest
from synthetic import write_shape_models, write_shapes
from workflow.project import FINAL, SMALL_RUN, Project


def small_project(folder):
    project = Project(folder)
    write_shapes(project / "shapes")
    write_shape_models(project / "models")
    project.configure(**SMALL_RUN)
    return project


@pytest.fixture
def small(tmp_path):
    return small_project(tmp_path)


@pytest.fixture(scope="session")
def local(tmp_path_factory):
    """The small run's result on this machine, with nothing between Snakemake and its jobs."""
    project = small_project(tmp_path_factory.mktemp("local"))
    project.run(FINAL)
    return project
