"""Usage: python run_fuzzy_join.py string_grouper|skrub FILE REFERENCE OUT.csv [LOWEST]

Writes each row's best partner with its score, so that any threshold can be tried afterwards.
Both files have an id and one column of text.
"""

import sys

import pandas as pd

peer, file, reference, output, *rest = sys.argv[1:]
ours, theirs = (
    pd.read_csv(path, dtype=str, keep_default_na=False).set_axis(["id", "text"], axis=1)
    for path in (file, reference)
)
if peer == "string_grouper":
    from string_grouper import match_strings

    # Its default, 0.8, is what a user would wait for. A lower one lets every threshold be tried.
    lowest = {"min_similarity": float(rest[0])} if rest else {}
    found = match_strings(ours["text"], theirs["text"], ours["id"], theirs["id"], **lowest)
    found = found.sort_values("similarity", ascending=False).drop_duplicates("left_id")
    found = found[["left_id", "right_id", "similarity"]]
else:
    from skrub import fuzzy_join

    found = fuzzy_join(ours, theirs, on="text", suffix="_2", add_match_info=True)
    found = found[["id", "id_2"]].assign(score=1 - found["skrub_Joiner_rescaled_distance"])
found.set_axis(["id", "match_id", "match_score"], axis=1).to_csv(output, index=False)
