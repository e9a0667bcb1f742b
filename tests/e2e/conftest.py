import os
from contextlib import closing

import pytest
from harness import Project, sandbox_project
from package_index import PackageIndex


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def sandboxed():
    if os.geteuid() != 0:
        pytest.skip("sandboxes need root")
    with sandbox_project() as project:
        yield project


@pytest.fixture
def index():
    with PackageIndex() as server:
        yield server


@pytest.fixture
def indexed(project, index, tmp_path):
    """A project whose packages come from `index`."""
    (tmp_path / "pip.conf").write_text(f"[global]\nindex-url =\n  {index.url}\n")
    project.env = {name: value for name, value in project.env.items() if not name.startswith(("UV_", "PIP_"))}
    project.env["PIP_CONFIG_FILE"] = str(tmp_path / "pip.conf")
    return project


@pytest.fixture(scope="session")
def aws_server():
    # moto takes seconds to import, which other tests need not wait for.
    from fake_aws.namespace import HOST_ADDRESS, Namespace
    from fake_aws.server import Server

    namespace = Namespace()
    with namespace.entered():
        server = Server(HOST_ADDRESS if namespace.isolated else "127.0.0.1")
    server.namespace = namespace
    with server:
        yield server


@pytest.fixture
def aws(aws_server, tmp_path):
    """See fake_aws/README.md."""
    from fake_aws.cloud import FakeAws

    with aws_server.namespace.entered(), closing(FakeAws(aws_server, tmp_path)) as cloud:
        yield cloud


@pytest.fixture(scope="session")
def sandbox_image(aws_server):
    from fake_aws.machines import build_image

    if os.geteuid() != 0 or not aws_server.namespace.isolated:
        pytest.skip("sandboxes need root")
    build_image()


@pytest.fixture
def backed_aws(sandbox_image, aws):
    from fake_aws.machines import Sandboxes

    aws.machines = Sandboxes(aws)
    return aws
