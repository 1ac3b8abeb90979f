"""Print Splink's median milliseconds to find one new record: run_splink_lookup.py DIR NEW.csv"""

from __future__ import annotations

import sys
import time
from pathlib import Path
from statistics import median

from run_splink import THRESHOLD, load, trained
from splink_models import people

QUERIES = 30

con, api, [known], linker = trained(Path(sys.argv[1]), model := people())
for column in ("first_name", "surname", "full_name"):
    linker.table_management.compute_tf_table(column)
load(con, Path(sys.argv[2]), "new", model.select)
times = []
for at in range(QUERIES):
    con.execute(f"create table new_{at} as from new limit 1 offset {at}")
    one, start = api.register(f"new_{at}"), time.perf_counter()
    linker.inference.predict_between(
        known, one, threshold_match_probability=THRESHOLD
    ).as_duckdbpyrelation().fetchall()
    times.append(time.perf_counter() - start)
print(1000 * median(times))
