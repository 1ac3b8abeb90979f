"""Print the first few groups of duplicates in a clusters.csv, for `make demo`."""

import csv
import sys
from collections import defaultdict

GROUPS = 6
COLUMNS = ["id", "first_name", "last_name", "phone", "address", "birth_date"]

clusters = defaultdict(list)
with open(sys.argv[1], newline="", encoding="utf-8") as file:
    for row in csv.DictReader(file):
        clusters[row["cluster_id"]].append(row)

shown = [rows for rows in clusters.values() if len(rows) > 1][:GROUPS]
widths = {c: max((len(row[c]) for rows in shown for row in rows), default=0) for c in COLUMNS}
for rows in shown:
    print()
    for row in rows:
        print(*(row[column].ljust(width) for column, width in widths.items()), sep="  ")
