"""The stages in order, for the commands and the Python API alike."""

from __future__ import annotations

import dataclasses
import shutil
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from dhat_cli.errors import InputError
from dhat_cli.io import stored
from dhat_cli.io.database import Place
from dhat_cli.io.documents import load_json, load_schema
from dhat_cli.io.folder import MANIFEST, Draft, Folder, writing
from dhat_cli.io.labels import LabelsFile
from dhat_cli.io.read import read_records
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Column, Schema
from dhat_cli.options import CHOICES, Options
from dhat_cli.parallel import batches, in_parallel
from dhat_cli.results import previous, summary
from dhat_cli.results.folds import mark_aligned, mark_edited
from dhat_cli.results.join import Lines, best_partners
from dhat_cli.results.memory import MODEL, Memory, load_memory, rescue_labels, save_memory, updated
from dhat_cli.results.saved import save_outcome, save_profile, stored_rules
from dhat_cli.results.tables import Outcome
from dhat_cli.schema import requests
from dhat_cli.stages import Decision, Labels, Matcher, Pairs

CELLS_PER_BATCH, PAIRS_PER_BATCH = 1_000_000, 32_768
# These shape the candidates or the features, so the later stages must go on using them.
REMEMBERED = ("min_coverage", "features", "vectors")
RULES = ("same", "within")
# These are remembered only where they are not the default, so that a default stays one.
DECIDING = ("threshold", "cardinality", "theta", "verbatim", *RULES)
RESULT_FILES = ("pairs.csv", "clusters.csv", "model.json", "decision.bin")


def matcher_class(method: str) -> type[Matcher]:
    if method not in CHOICES["method"]:
        raise InputError(f"schema.json: the method is {method!r}, which has no stages to run alone")
    # Each method is imported late, so that a run waits only for its own.
    if method == "paper":
        from dhat_cli.paper.method import PaperMatcher

        return PaperMatcher
    from dhat_cli.matcher import AutoMatcher

    return AutoMatcher


def make_schema(records: Records, options: Options) -> Schema:
    options.check()
    if options.schema is None:
        schema = matcher_class(options.method).profile(records, options)
        requests.keep_chosen(options, schema.columns)
        mark_aligned(schema, options.alignments)
        return schema
    if options.align or options.ignore or options.on:
        raise InputError("--schema already settles the columns; edit it, or leave it out")
    columns = {source.name: source.table.column_names for source in records.sources}
    schema = load_schema(options.schema, columns)
    if options.method not in ("auto", schema.method):
        raise InputError(f"{options.schema} is for the method {schema.method}; leave out --method")
    with suppress(InputError):  # only a schema in its folder shows what was edited
        mark_edited(schema, load_json(Path(options.schema).with_name(MANIFEST)).get("fields"))
    listed = {(column.source, column.name) for column in schema.columns}
    schema.columns += [
        Column(source.name, name, name, "short text", used=False, reason="not in the given schema")
        for source in records.sources
        for name in source.table.column_names
        if (source.name, name) not in listed and name != source.id_column
    ]
    return schema


def make_matcher(records: Records, schema: Schema, options: Options) -> Matcher:
    options = dataclasses.replace(options, method=schema.method)
    return matcher_class(schema.method)(records, schema, options)


def feature_batches(matcher: Matcher, pairs: Pairs) -> Iterator[np.ndarray]:
    size = min(CELLS_PER_BATCH // max(len(matcher.feature_names()), 1) + 1, PAIRS_PER_BATCH)
    return in_parallel(
        lambda rows: matcher.featurize(Pairs(pairs.left[rows], pairs.right[rows])),
        batches(len(pairs.left), size),
        "Comparing",
    )


def resolve(
    records: Records,
    options: Options,
    labels: Labels | LabelsFile | None = None,
    keep: Draft | None = None,
) -> Outcome:
    """Every stage, in memory. The large intermediates are written only to a draft in `keep`."""
    notes = summary.read_lines(records)
    memory = updated(Memory(), records, options, notes, labels)
    schema = make_schema(records, options)
    matcher = make_matcher(records, schema, options)
    pairs = matcher.block()
    features = feature_batches(matcher, pairs)
    if keep:
        stored.write_candidates(keep.path("candidates.parquet"), records, pairs)
        path = keep.path("features.parquet")
        features = stored.tee_features(path, records, pairs, matcher.feature_names(), features)
    decision = matcher.match(pairs, features, memory.labels)
    if keep:
        deque(features, 0)
    notes += matcher.notes
    return conclude(records, schema, decision, options, pairs, notes, memory)


def conclude(
    records: Records,
    schema: Schema,
    decision: Decision,
    options: Options,
    candidates: Pairs | None = None,
    notes: Iterable[str] = (),
    memory: Memory | None = None,
) -> Outcome:
    """Give the clusters their ids."""
    notes = [*dict.fromkeys([*notes, *decision.notes])]
    notes += summary.decision_lines(records, schema, decision)
    memory = memory or updated(Memory(), records, options, notes)
    if options.model:
        # A pipe can be read only once, and the decision holds the same weights.
        model = load_json(options.model) if Path(options.model).is_file() else decision.model
        memory = dataclasses.replace(memory, model=model)
    ids, changes = previous.numbered(decision.cluster), None
    if memory.lineage:
        lineage, changes = previous.carry_over(decision.cluster, memory.lineage, notes)
        ids, memory = lineage.latest, dataclasses.replace(memory, lineage=lineage)
    return Outcome(records, schema, decision, candidates, memory, ids, notes, changes)


def join(
    records: Records, options: Options, top: int | None, labels: LabelsFile | None = None
) -> tuple[Lines, list[str]]:
    """Look each row of the first file up in the second, whose rows are numbered on their own."""
    from dhat_cli.matcher import AutoMatcher

    notes = summary.read_lines(records)
    memory = updated(Memory(), records, options, notes, labels)
    schema = make_schema(records, options)
    if schema.method != "auto":
        raise InputError("join works only with the default method")
    matcher, mine = AutoMatcher(records, schema, options), int(records.starts[1])
    found, owners, model = matcher.partners(memory.labels)
    lines = best_partners(found, owners, matcher.given.threshold, top)
    notes += [*matcher.notes, summary.matched_line(int(lines.is_match.sum()), mine)]
    notes += summary.trust_lines(records, schema, lines.matches, model)
    return lines._replace(partners=(lines.partners - mine).clip(-1)), notes


def write_outcome(
    directory: Path,
    outcome: Outcome,
    options: Options,
    inputs: Sequence[Path | str] = (),
    ranking: pa.Table | None = None,
    command: Sequence[str] = (),
) -> list[str]:
    """Make a whole result folder from an outcome, and return the summary.

    `command` makes it again, where `dhat match` cannot.
    """
    with writing(directory, "profile", [*inputs, *options.files()]) as draft:
        draft.remembered |= {"command": command} if command else {}
        save(draft, outcome, options, ranking)
    return _summary(outcome, draft)


def save(draft: Draft, outcome: Outcome, options: Options, ranking: pa.Table | None = None) -> None:
    _remember(draft, options)
    save_outcome(draft, outcome, options.verbatim, ranking=ranking)
    rescue_labels(draft, outcome.records, outcome.labels, options.previous)


def run(paths: Sequence[Place], directory: Path, options: Options, keep_stages: bool) -> list[str]:
    records = read_records(paths, options)
    with writing(directory, "profile", [*paths, *options.files()]) as draft:
        draft.check(("schema.json", "records.parquet", *RESULT_FILES))
        outcome = resolve(records, options, keep=draft if keep_stages else None)
        save(draft, outcome, options)
    return _summary(outcome, draft)


def profile(paths: Sequence[Place], directory: Path, options: Options) -> list[str]:
    records = read_records(paths, options)
    schema = make_schema(records, options)
    with writing(directory, "profile", [*paths, *options.files()]) as draft:
        _remember(draft, options)
        save_profile(draft, records, schema)
        rescue_labels(draft, records, Memory().labels, None)
    table = summary.aligned(summary.profile_rows(schema))
    return [*summary.read_lines(records), *table, *draft.notes]


def block(directory: Path, given: dict[str, Any]) -> list[str]:
    with writing(directory, "block") as draft:
        records, matcher = _resume(draft, given)
        pairs = matcher.block()
        stored.write_candidates(draft.path("candidates.parquet"), records, pairs)
    return [*matcher.notes, summary.candidates_line(records, *pairs), *draft.notes]


def featurize(directory: Path, given: dict[str, Any]) -> list[str]:
    with writing(directory, "featurize") as draft:
        pairs = stored.read_candidates(draft.folder.file("candidates.parquet"))
        records, matcher = _resume(draft, given)
        names, path = matcher.feature_names(), draft.path("features.parquet")
        deque(stored.tee_features(path, records, pairs, names, feature_batches(matcher, pairs)), 0)
    return [*matcher.notes, f"{len(names):,} features of {len(pairs.left):,} pairs", *draft.notes]


def match(directory: Path, given: dict[str, Any], forget: tuple[str, ...] = ()) -> list[str]:
    with writing(directory, "match", Options(**given).files()) as draft:
        folder, notes = draft.folder, list[str]()
        draft.check(RESULT_FILES)
        options = _options(draft, given, afresh="options" in forget)
        records, old = folder.records.all(), load_memory(folder).without(forget)
        memory = updated(old, records, options, notes, inherit_labels="labels" not in forget)
        kept = {name: v for name, v in draft.remembered["deciding"].items() if name not in given}
        if old.model and not options.model:
            kept["model"] = folder.file(MODEL, even_if_stale=True)
            options = dataclasses.replace(options, model=kept["model"])
        if kept:
            each = [(n, v) for n, own in kept.items() for v in (own if n in RULES else [own])]
            flags = (f"--{name} {value}".removesuffix(" True") for name, value in each)
            notes.append(f"remembered: {' '.join(flags)}; --forget drops them")
        try:
            matcher = make_matcher(records, folder.schema, options)
        except InputError as error:
            fix = "use --forget model" if "model" in kept else "leave out --model"
            raise InputError(str(error).replace("leave out --model", fix)) from None
        pairs, features = _compared(folder, matcher)
        if any(
            getattr(options, n) != getattr(stored_rules(folder), n) for n in RULES
        ):  # they shape the search
            pairs = matcher.block()
            features = feature_batches(matcher, pairs)
        decision = matcher.match(pairs, features, memory.labels)
        notes += matcher.notes
        outcome = conclude(records, folder.schema, decision, options, pairs, notes, memory)
        save_outcome(draft, outcome, options.verbatim, with_profile=False)
        same = old.lineage and np.array_equal(old.lineage.latest, outcome.cluster_id)
        if same and not options.previous:
            # In a folder of release 0.1.0, only this file knows about the previous result.
            with suppress(InputError):
                shutil.copyfile(folder.file("changes.csv"), draft.path("changes.csv"))
    return _summary(outcome, draft)


def _summary(outcome: Outcome, draft: Draft) -> list[str]:
    return outcome.notes + draft.notes + summary.next_line(draft.folder.path, outcome.decision)


def _compared(folder: Folder, matcher: Matcher) -> tuple[Pairs, Iterator[np.ndarray]]:
    # `run` keeps its candidates but not their features, which are then worked out again.
    if folder.has("decision.bin") and not folder.has("candidates.parquet"):
        arrays = stored.copy_arrays(folder.file("decision.bin"), "candidates.")
        pairs = (
            Pairs(arrays["candidates.left"], arrays["candidates.right"])
            if arrays
            else matcher.block()  # a run on Spark keeps none
        )
        return pairs, feature_batches(matcher, pairs)
    pairs = stored.read_candidates(folder.file("candidates.parquet"))
    return pairs, stored.read_features(folder.file("features.parquet"))


def _remember(draft: Draft, options: Options) -> None:
    draft.remembered["options"] = {name: getattr(options, name) for name in REMEMBERED}
    chosen = {name: getattr(options, name) for name in DECIDING}
    draft.remembered["deciding"] = {n: v for n, v in chosen.items() if v != getattr(Options, n)}


def _options(draft: Draft, given: dict[str, Any], afresh: bool = False) -> Options:
    """The given options over those that the folder remembers."""
    folder = draft.folder
    earlier = folder.manifest["options"]
    deciding = {} if afresh else folder.manifest.get("deciding")
    if deciding is None:
        # Release 0.1.0 noted its cut only in the model.
        name, usual = ("theta", 0.7) if folder.schema.method == "paper" else ("threshold", 0.5)
        deciding = {}
        with suppress(InputError):
            cut = load_json(folder.file("model.json", even_if_stale=True)).get(name, usual)
            deciding = {} if cut == usual else {name: cut}
    options = Options(**{**earlier, **deciding, **given})
    options.check()
    _remember(draft, options)
    return options


def _resume(draft: Draft, given: dict[str, Any]) -> tuple[Records, Matcher]:
    """For the stages before `match`, which remove its files but must hand its memory on."""
    options, records = _options(draft, given), draft.folder.records.all()
    save_memory(draft, load_memory(draft.folder))
    return records, make_matcher(records, draft.folder.schema, options)
