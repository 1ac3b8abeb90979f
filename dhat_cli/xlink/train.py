"""`xlink train-map`: known pairs in, a map out."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from dhat_cli.errors import InputError
from dhat_cli.io.read import find_column, read_table
from dhat_cli.options import Options
from dhat_cli.xlink import encoder, language, maps, paper
from dhat_cli.xlink.channels import Channels, Lessons, learn
from dhat_cli.xlink.fields import tidied
from dhat_cli.xlink.options import Choices
from dhat_cli.xlink.texts import Texts


def train_map(paths: Sequence[Path], output: Path, options: Options, choices: Choices) -> list[str]:
    maps.check_replaceable(output)
    notes: list[str] = []
    files = [read_pairs(path, options, notes) for path in paths]
    texts = [[text for sides in files for text in sides[at]] for at in (0, 1)]
    order, languages = language.settle([str(paths[0])] * 2, texts, choices.language)
    codes, name = language.reading_codes(languages), choices.encoder
    name = name and encoder.identify(name)
    learned = maps.Map(options.method, *languages[0][:2], bool(choices.language), name, {})
    if name:
        learned.encoder_revision = encoder.revision_of(encoder.load(name))
    if options.method == "paper":
        vectors = choices.source_vectors, choices.target_vectors
        corpora = choices.source_corpus, choices.target_corpus
        learned.arrays, learned.vector_files = paper.train(
            [[sides[at] for at in order] for sides in files],
            codes,
            [vectors[at] for at in order],
            [_read_corpus(corpora[at]) for at in order],
        )
    else:
        left, right = (Texts(texts[at], code) for at, code in zip(order, codes, strict=True))
        learned.arrays = taught(left, right)._asdict()
    maps.save(output, learned)
    return [*notes, f"{output}: {languages[0]} to {languages[1]}, from {len(texts[0]):,} pairs"]


def taught(left: Texts, right: Texts) -> Lessons:
    """What two columns teach in which each row is a pair."""
    return learn([(Channels(left, right), left.of_row, right.of_row)], support=1)[0]


def read_pairs(path: Path, options: Options, notes: list[str]) -> list[list[str]]:
    """The sources and the targets, sorted so that the order of the rows does not matter."""
    table = read_table(path, options, notes)
    names = [find_column(table, side) for side in paper.SIDES]
    if None in names:
        names = [name for name in table.column_names if name != find_column(table, "id")]
    if len(names) != 2:
        found = ", ".join(table.column_names[:10])
        raise InputError(f"{path}: it needs the columns source and target; it has {found}")
    rows = zip(*(tidied(table[name].to_pylist()) for name in names), strict=True)
    pairs = sorted(pair for pair in rows if all(pair))
    if not pairs:
        raise InputError(f"{path}: no row has both a source and a target; add some pairs")
    if len(pairs) < table.num_rows:
        notes.append(f"{path}: skipped {table.num_rows - len(pairs):,} row(s) with an empty side")
    return [list(side) for side in zip(*pairs, strict=True)]


def _read_corpus(path: Path | None) -> list[str]:
    try:
        return tidied(path.read_text("utf-8-sig").splitlines()) if path else []
    except UnicodeDecodeError:
        raise InputError(f"{path}: a corpus must be UTF-8 text; convert it") from None
