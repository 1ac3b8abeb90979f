"""Run an unsupervised Splink model made for one data set: run_splink.py DATASET_DIR OUT.csv

The model is chosen by the name of DATASET_DIR. Training is the documented recipe: the prior
from deterministic rules, u by sampling, m by EM. Pairs with a match probability of 0.9 or
more are written.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

import duckdb
from splink import DuckDBAPI, Linker, SettingsCreator
from splink_models import MODELS, Model

THRESHOLD = 0.9
THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def load(con: duckdb.DuckDBPyConnection, path: Path, name: str, select: str) -> None:
    raw = con.read_csv(
        str(path), all_varchar=True, header=True, sep=",", quotechar='"', escapechar='"'
    )
    tidy = ", ".join(f'nullif(lower(trim("{c}")), \'\') as "{c}"' for c in raw.columns if c != "id")
    raw.project(f"id, {tidy}").project(select).create(name)


def trained(
    dataset: Path, model: Model
) -> tuple[duckdb.DuckDBPyConnection, DuckDBAPI, list, Linker]:
    con = duckdb.connect(config={"threads": THREADS, "autoinstall_known_extensions": False})
    # Splink 5.0.0 writes SQL that DuckDB 2 rejects by default.
    con.execute("SET lambda_syntax = 'ENABLE_SINGLE_ARROW'")
    api = DuckDBAPI(con)
    names = ["records"] if (dataset / "records.csv").exists() else ["left", "right"]
    for name in names:
        load(con, dataset / f"{name}.csv", f"input_{name}", model.select)
    settings = SettingsCreator(
        link_type="dedupe_only" if len(names) == 1 else "link_only",
        unique_id_column_name="id",
        comparisons=model.comparisons,
        blocking_rules_to_generate_predictions=model.blocking,
    )
    inputs = [api.register(f"input_{name}", dataset_display_name=name + "_file") for name in names]
    linker = Linker(inputs, settings)
    linker.training.estimate_probability_two_random_records_match(
        model.certain, recall=model.recall
    )
    linker.training.estimate_u_using_random_sampling(max_pairs=model.u_pairs, seed=1)
    for rule in model.training:
        linker.training.estimate_parameters_using_expectation_maximisation(
            rule, estimate_without_term_frequencies=True
        )
    return con, api, inputs, linker


def resolve(dataset: Path, model: Model, out: Path) -> None:
    *_, linker = trained(dataset, model)
    pairs = linker.inference.predict(threshold_match_probability=THRESHOLD)
    pairs.as_duckdbpyrelation().project("id_l as left_id, id_r as right_id").write_csv(
        str(out), header=True
    )


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    dataset = Path(sys.argv[1]).resolve()
    for prefix, model in MODELS.items():
        if dataset.name.startswith(prefix):
            return resolve(dataset, model(), Path(sys.argv[2]))
    sys.exit(f"no Splink model has been written for {dataset.name}")


if __name__ == "__main__":
    main()
