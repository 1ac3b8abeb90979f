import hashlib
import shutil
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import click
import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks import accuracy, published, reproduce, speed, stress, wide
from benchmarks.harness import DataSet, measure
from benchmarks.shapes import SHAPES
from dhat_cli.options import Options
from tests.needs import SHARED

SAMPLES = Path(__file__).parents[2] / "sample_data"


def output_of(module, *words):
    result = CliRunner().invoke(module.main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return " ".join(result.stdout.split())


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder, and the address at which a local server offers it."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (folder := tmp_path / "served").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_peak_memory_is_the_commands_own():
    ballast = np.ones(30_000_000)
    small, large = (measure(sys.executable, "-c", f"b'x' * {size}") for size in (1, 10**8))
    assert small.peak_mb < 100 < large.peak_mb < ballast.nbytes / 1e6
    assert measure(sys.executable, "-c", "raise SystemExit('no')").error == "no"


def test_a_download_is_kept_only_if_its_hash_is_right(served, tmp_path):
    folder, address = served
    (folder / "a.csv").write_bytes(b"id\n")
    with pytest.raises(click.ClickException, match="is not the file"):
        published.fetch("a.csv", "0" * 64, tmp_path, address)
    with pytest.raises(click.ClickException, match="DATA=DIR"):
        published.fetch("b.csv", "0" * 64, tmp_path, address)
    assert not (tmp_path / "a.csv").exists()
    digest = hashlib.sha256(b"id\n").hexdigest()
    assert published.fetch("a.csv", digest, tmp_path, address).read_bytes() == b"id\n"


@pytest.mark.shared
def test_reproduce_downloads_converts_and_prints_the_tables(served, tmp_path, monkeypatch):
    shutil.copytree(SHARED / "published", served[0], dirs_exist_ok=True)
    monkeypatch.setattr(published, "ADDRESS", served[1])
    printed = output_of(reproduce, "-s", "fodors-zagats", "--features=syntactic", "-o", tmp_path)
    assert "| ours | phone | 111 | 0.929 |" in printed
    assert "| ours | 0.981 / 0.929 / 0.954 |" in printed
    assert (tmp_path / "paper-theta.png").exists() and (tmp_path / "paper-time.png").exists()
    dblp = published.prepare("dblp-acm", SHARED / "published", tmp_path)
    assert len(stress.Case.read(dblp, Options()).truth.keys) == 2223


def test_bench_counts_a_refusal_as_zero(tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    (tmp_path / "targets.csv").write_text("set,fold,supervised\nproducts,0,0.2\nvisits,1,0.4\n")
    printed = output_of(accuracy, tmp_path, "--method=paper")
    assert "No result on products" in printed
    assert "over 2 set(s) with a target, counting no result as 0: 0.5000" in printed


def test_a_peers_pairs_are_closed_into_clusters(tmp_path):
    (tmp_path / "records.csv").write_text("id,name\na,w\nb,x\nc,y\nd,z\n")
    (tmp_path / "truth.csv").write_text("id,cluster\na,1\nb,1\nc,2\nd,2\n")
    (tmp_path / "pairs.csv").write_text("left_id,right_id\na,b\nc,b\n")
    scores = speed.score_pairs(DataSet(tmp_path), tmp_path / "pairs.csv")
    assert (scores["precision"], scores["recall"]) == (1 / 3, 1 / 2)


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_have_their_size_and_a_truth_that_fits(shape, tmp_path):
    for name, table in SHAPES[shape](200, 0).items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    case = stress.Case.read(DataSet(tmp_path), Options())
    assert (
        len(np.unique(case.truth.label))
        < len(case.records)
        == (10 if shape == "very-wide" else 200)
    )


def test_wide_stops_a_chain_at_a_refusal():
    printed = output_of(wide, "--rows=50", "--shape=identical", "--variant=syntactic")
    assert "| block |" in printed and "needs a text column" in printed
    assert "| featurize |" not in printed


def test_the_truth_follows_a_subset_of_the_rows():
    case = stress.Case.read(DataSet(SAMPLES / "visits"), Options(method="paper"))
    half = case.with_rows(np.arange(len(case.records)) % 2 == 0)
    assert 0 < len(half.truth.keys) < len(case.truth.keys) / 2
    assert half.scores(half.decision)["recall"] == 1


def test_stress_runs_every_check(tmp_path):
    printed = output_of(stress, SAMPLES, "-s", "products", "-o", tmp_path)
    assert printed.count("| products |") == len(stress.CHECKS)
    assert (tmp_path / "reliability.png").exists()
