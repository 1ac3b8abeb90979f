"""Text with no narrower kind: descriptions, lists, categories and everything else."""

from __future__ import annotations

from dhat_cli.kinds.kind import Kind, Sample, mean_words


def detect_list(sample: Sample) -> bool:
    return sample.share(r"[^;|*]+([;|*]+[^;|*]+)+") > 0.4


def detect_category(sample: Sample) -> bool:
    return len(set(sample.values)) <= min(30, len(sample.values) / 3)


LIST = Kind("list", "long text", detect_list, weight=0.4)
LONG = Kind("description", "long text", lambda sample: mean_words(sample.values) > 14, weight=0.4)
CATEGORY = Kind("category", "categorical", detect_category, weight=0.7)
TEXT = Kind("text", "short text", lambda sample: True)
# Not detected: the profile gives it, knowing what else the table holds.
TITLE = Kind("title", "short text", lambda sample: False, weight=1.5)
