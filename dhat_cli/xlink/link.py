"""`xlink link`: two tables in, a result folder out."""

from __future__ import annotations

import dataclasses
from pathlib import Path

import numpy as np

from dhat_cli import pipeline
from dhat_cli.errors import InputError
from dhat_cli.io.read import read_records
from dhat_cli.io.records import Records
from dhat_cli.io.schema import Schema
from dhat_cli.options import Options
from dhat_cli.resolve.rules import Rules, breaks
from dhat_cli.results import summary
from dhat_cli.results.folds import mark_aligned
from dhat_cli.results.memory import Memory, updated
from dhat_cli.stages import Labels, Pairs
from dhat_cli.xlink import auto, columns, decide, encoder, language, maps, paper, weights
from dhat_cli.xlink.channels import Lessons
from dhat_cli.xlink.decide import Scores
from dhat_cli.xlink.fields import tidied_source
from dhat_cli.xlink.options import Choices


def link(
    paths: list[Path], directory: Path, options: Options, choices: Choices, command: list[str]
) -> list[str]:
    learned = maps.load(choices.map) if choices.map else None
    choices = _with_map(choices, learned)
    records = read_records(paths, options)
    notes = summary.read_lines(records)
    memory = updated(Memory(), records, options, notes)
    schema, scores = _score(records, options, choices, learned, memory.labels, notes)
    mark_aligned(schema, options.alignments)
    rules = Rules.of(records, schema, options, notes)
    rules.check(memory.labels, records)
    allowed = ~breaks(rules.points, *scores.pairs).any(axis=1)
    scores = scores._replace(
        pairs=Pairs(*(ends[allowed] for ends in scores.pairs)),
        strength=scores.strength[allowed],
        score=scores.score[allowed],
    )

    if learned and learned.method == "paper":
        scores.model["threshold"], accepted = 0.0, paper.mutual_best(scores)
    else:
        scores.model["threshold"], accepted = options.cut, scores.score > options.cut
    decision = decide.decide(scores, accepted, memory.labels, rules)
    outcome = pipeline.conclude(records, schema, decision, options, scores.pairs, notes, memory)
    ranking = decide.ranking(records, scores, decision.links, choices.top)
    inputs = [*paths, *filter(None, (choices.map, choices.source_vectors, choices.target_vectors))]
    return pipeline.write_outcome(directory, outcome, options, inputs, ranking, command)


def _with_map(choices: Choices, learned: maps.Map | None) -> Choices:
    """A map remembers its encoder and its language."""
    name = choices.encoder and encoder.identify(choices.encoder)
    is_paper = learned is not None and learned.method == "paper"
    if (choices.source_vectors or choices.target_vectors) and not is_paper:
        raise InputError("word vectors need a --map that was trained with --method paper")
    if learned is None:
        return dataclasses.replace(choices, encoder=name)
    if name and (is_paper or learned.encoder not in (None, name)):
        made_for = "the paper's method" if is_paper else f"the encoder {learned.encoder}"
        raise InputError(
            f"{choices.map}: the map is for {made_for}; leave out --encoder, or train it again"
        )
    chosen = choices.language or (learned.language if learned.language_chosen else None)
    return dataclasses.replace(choices, encoder=name or learned.encoder, language=chosen)


def _score(
    records: Records,
    options: Options,
    choices: Choices,
    learned: maps.Map | None,
    labels: Labels,
    notes: list[str],
) -> tuple[Schema, Scores]:
    """The scores come back with the rows numbered through both tables."""
    sources = [tidied_source(source) for source in records.sources]
    tables = columns.profile(sources, options)
    schema = Schema("xlink", tables[0] + tables[1])
    about = {"method": learned.method if learned else "auto", "encoder": choices.encoder}
    if not all(len(source.ids) for source in sources):
        none = np.empty(0, np.int32)
        return schema, Scores(Pairs(none, none), none / 1, none / 1, about, {})

    texts = [
        [v for c in table if c.used for v in source.table[c.name].unique().to_pylist()]
        for source, table in zip(sources, tables, strict=True)
    ]
    names = [source.name for source in sources]
    order, languages = language.settle(
        names, texts, choices.language, learned.language if learned else ""
    )
    lessons, codes = Lessons.none(), language.reading_codes(languages)
    if learned and choices.map:
        learned.check_language(choices.map, languages[0])
        lessons = lessons if learned.method == "paper" else Lessons(**learned.arrays)
    fields = columns.pair_up(sources, tables, order, codes, options)
    notes += [f"{names[at]}: read as {found}" for at, found in zip(order, languages, strict=True)]
    if "zh" in codes and not choices.language:
        notes.append("warning: characters get Chinese readings; if Japanese, pass --language ja")
    notes.append("compared: " + "; ".join(map(str, fields)))

    across = (labels.left < records.starts[1]) & (labels.right >= records.starts[1])
    own = own_rows(records, Pairs(labels.left[across], labels.right[across]), order)
    known = Labels(*own, labels.match[across])
    if learned and learned.method == "paper":
        vectors = choices.source_vectors, choices.target_vectors
        scores = paper.score(fields[0], learned, vectors, known, choices.top)
    else:
        if choices.encoder:
            left, right = (side.texts.values for side in fields[0].sides)
            model = encoder.load(choices.encoder, learned.encoder_revision if learned else None)
            fields[0].channels.meanings = encoder.meanings(model, left, right)
        scores = auto.score(fields, lessons, known, choices.top, weights.load())

    layout = {"order": order, "languages": codes, "fields": [field.name for field in fields]}
    left_rows, right_rows = (scores.pairs[at] for at in order)
    pairs = Pairs(left_rows, right_rows + np.int32(records.starts[1]))
    return schema, scores._replace(pairs=pairs, model=about | layout | scores.model)


def own_rows(records: Records, pairs: Pairs, order: list[int]) -> Pairs:
    """Pairs across the tables, in working order and by each table's own row numbers."""
    rows = pairs.left, pairs.right - np.int32(records.starts[1])
    return Pairs(rows[order[0]], rows[order[1]])
