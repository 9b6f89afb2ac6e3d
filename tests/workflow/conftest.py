from contextlib import chdir

import pytest
from synthetic import write_shape_models, write_shapes
from workflow.project import FINAL, Project

from mocodet.cli import main


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """An undisturbed run on two cores. Tests only read it."""
    project = Project(tmp_path_factory.mktemp("finished"))
    write_shapes(project / "shapes")
    write_shape_models(project / "models")
    project.run(FINAL)
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "project")


@pytest.fixture
def fresh(finished, tmp_path):
    return finished.copy(tmp_path / "project", results=False)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """`mocodet demo` on 60 images. Tests only read it."""
    project = Project(tmp_path_factory.mktemp("demo"))
    with chdir(project.folder):
        assert main(["demo", "--images", "60"]) == 0
    return project
