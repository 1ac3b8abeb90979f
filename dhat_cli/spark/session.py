"""A Spark session for one command, and its failures as short messages."""

from __future__ import annotations

import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from dhat_cli.errors import InputError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

SUBMITTED = "submit"  # as MASTER: whichever one spark-submit was given
# Java only moves bytes here, so its slow, optimising compiler costs more than it gains.
QUICK_JAVA = "-XX:TieredStopAtLevel=1"
ON_ONE_MACHINE: dict[str, Any] = {
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": False,
    "spark.driver.defaultJavaOptions": QUICK_JAVA,
    "spark.executor.defaultJavaOptions": QUICK_JAVA,
}
NEEDS_JAVA = (
    "--spark needs Java 17 or later; install it (on Debian: apt install default-jre-headless), "
    "or point JAVA_HOME at it"
)


@contextmanager
def session(master: str) -> Iterator[SparkSession]:
    """A session that is already running is used as it is, and left running."""
    if find_spec("pyspark") is None:
        raise InputError(
            "--spark needs the extra 'spark'; in a checkout of dhat, run: pip install \".[spark]\""
        )
    home = os.environ.get("JAVA_HOME")
    if not shutil.which(os.path.join(home, "bin", "java") if home else "java"):
        raise InputError(NEEDS_JAVA)
    warnings.filterwarnings("ignore", "PySpark .* pandas")  # we give it only Arrow
    from pyspark.sql import SparkSession

    running = SparkSession.getActiveSession()
    with plain_errors():
        spark = running or _start(master)
        try:
            yield spark
        finally:
            if not running:
                spark.stop()


def _start(master: str) -> SparkSession:
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.appName("dhat")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if master == SUBMITTED:
        if "PYSPARK_GATEWAY_PORT" not in os.environ:
            raise InputError(f"--spark {SUBMITTED} is for spark-submit; otherwise name a master")
        return builder.getOrCreate()
    if master.startswith("local"):  # nothing need listen beyond this machine
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.config(map=ON_ONE_MACHINE)
    quiet = {"spark.log.level": "OFF", "spark.ui.showConsoleProgress": sys.stderr.isatty()}
    return builder.master(master).config(map=quiet).getOrCreate()


@contextmanager
def plain_errors() -> Iterator[None]:
    """Spark wraps what a task raised in pages of Java."""
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException

    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        text = str(error)
        if ours := re.findall(r"^dhat_cli\.errors\.InputError: (.*)", text, re.MULTILINE):
            raise InputError(ours[-1]) from None
        if "JAVA_GATEWAY_EXITED" in text:
            raise InputError(f"Spark did not start; see any message above. {NEEDS_JAVA}") from None
        causes = re.findall(r"\w+(?:Error|Exception): .*", text) or [text.partition("\n")[0]]
        raise InputError(f"Spark failed: {causes[-1][:500]}") from error
