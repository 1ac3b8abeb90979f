import pytest

from dhat_cli.spark.session import session

CLUSTER = "local-cluster[2,1,1024]"


@pytest.fixture(scope="package")
def spark():
    """Two executor processes on loopback. Commands run in this process find it and use it."""
    with session(CLUSTER) as running:
        yield running


@pytest.fixture
def on_spark(spark):
    return "--spark", CLUSTER
