"""What is refused before Spark starts, so these need no Java."""

import pytest

from dhat_cli.spark import session

ON_SPARK = ("--spark", "local[1]")


@pytest.mark.parametrize("option", [("--features", "hybrid"), ("--vectors", "words.txt")])
def test_unsupported_options_are_refused(refused, people, option):
    assert f"{option[0]} does not work on Spark" in refused("run", people, *ON_SPARK, *option)


@pytest.mark.parametrize("option", [("--keep-stages",), ("--jobs", "2")])
def test_options_of_the_local_engine_are_bad_usage(dhat, people, option):
    result = dhat("run", people, "-o", "out", *ON_SPARK, *option, status=2)
    assert f"{option[0]} does not work with --spark" in result.stderr


def test_earlier_ids_need_a_local_folder(refused, people):
    options = "--previous", "march", "-o", "file:///out"
    assert "--previous needs a result folder" in refused("run", people, *ON_SPARK, *options)


def test_standard_input_is_refused(refused):
    assert "save it to a file" in refused("run", "-", *ON_SPARK)


def test_a_missing_extra_is_named(refused, people, monkeypatch):
    monkeypatch.setattr(session, "find_spec", lambda name: None)
    assert 'pip install ".[spark]"' in refused("run", people, *ON_SPARK)


def test_missing_java_is_named(refused, people, monkeypatch, tmp_path):
    monkeypatch.setattr(session, "find_spec", lambda name: True)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert "needs Java 17" in refused("run", people, *ON_SPARK)
