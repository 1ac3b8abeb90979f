"""make train-xlink: the weights of xlink's channels and of its decision."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import pyarrow as pa
import torch

from dhat_cli.io.records import Source
from dhat_cli.io.schema import Column
from dhat_cli.stages import Labels, Pairs
from dhat_cli.xlink import auto, decide, encoder, language, weights
from dhat_cli.xlink.candidates import ranks
from dhat_cli.xlink.channels import Lessons
from dhat_cli.xlink.fields import Field, Side, tidied
from dhat_cli.xlink.options import THRESHOLD
from dhat_cli.xlink.texts import Texts
from dhat_cli.xlink.train import taught
from dhat_cli.xlink.weights import Weights

# A run learns spellings from its own links, so the examples need some weights to begin with.
START = Weights(
    dict.fromkeys(("sound", "skeleton", "spelt_share", "translated_share"), 4.0)
    | {"spelling": 1.0, "translated": 0.1, "other_numbers": -4.0, "meaning": 1.0},
    prior=-4.0,
    crowding=0.5,
    overlap=1.0,
    same_text=18.0,
)
MOST_TITLES, ENCODED_TITLES = 3000, 400
CONTENDERS = 3  # of each record's candidates, those that take part in the fit
FALSE_LINK = 2.0  # its cost, where a true link gains 1
RANKING = 1.0  # the say of the order of the candidates, beside that of the links
STEPS, RATE = 50, 0.05
STIFFNESS = 0.3  # holds each number near its start, as five languages are few to learn from


class Example(NamedTuple):
    """Two tables of equal size, as the channels see their candidates."""

    language: str
    size: int
    pairs: Pairs
    channels: np.ndarray  # by pair and channel
    crowds: np.ndarray  # the same for the runners-up of both records
    sharing: np.ndarray
    is_true: np.ndarray


def language_of(folder: Path) -> str:
    return str(language.settle(["", ""], _sides(folder / "train.csv"), None)[1][0])


def _sides(path: Path) -> list[list[str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return [tidied(side[1:]) for side in zip(*csv.reader(file), strict=True)]


def examples(folder: Path, model: str | None = None) -> Iterator[Example]:
    """From a tenth to all of the records partnered, with a map or without; or with an encoder."""
    known, truth = _sides(folder / "train.csv"), _sides(folder / "truth.csv")
    tables = [dict(zip(*_sides(folder / f"{s}.csv"), strict=True)) for s in ("left", "right")]
    titles = [[table[id_] for id_ in ids] for table, ids in zip(tables, truth, strict=True)]
    codes = language.reading_codes(language.settle(["", ""], known, None)[1])
    lessons = taught(*map(Texts, known, codes))
    count = min(len(titles[0]), ENCODED_TITLES if model else MOST_TITLES)
    cases = [(0.5, lessons), (0.1, lessons), (0.5, Lessons.none()), (1, Lessons.none())]
    for share, given in cases[:1] if model else cases:
        size = int(count / (2 - share))
        cells = titles[0][:size], titles[1][count - size : count]
        field = Field(*map(_side, cells, codes))
        if model:
            field.channels.meanings = encoder.meanings(
                encoder.load(model), *(s.texts.values for s in field.sides)
            )
        yield _example(language_of(folder), field, given, count - size)


def _side(cells: list[str], code: str) -> Side:
    source = Source("", pa.table({"title": cells}), None, pa.array(cells))
    return Side(source, [Column("", "title", "title", "short text", "text")], code)


def _example(name: str, field: Field, lessons: Lessons, offset: int) -> Example:
    """Left row n has the right row n - offset for its partner."""
    none = np.empty(0, np.int32)
    pairs = auto.score([field], lessons, Labels(none, none, none > 0), 15, START).pairs
    i, j = field.values(*pairs)
    measured = field.channels.measure(i, j, field.channels.chances())
    channels = np.stack([measured.get(name, 0 * i) for name in START.channels], 1, dtype=float)
    evidence = channels @ [*START.channels.values()]
    places = [ranks(ends, evidence) for ends in pairs]
    crowds = np.zeros_like(channels)
    for ends, place in zip(pairs, places, strict=True):
        for at, values in enumerate(channels.T):
            runners_up = values * ((place > 0) & (place <= auto.RIVALS))
            crowds[:, at] += np.bincount(ends, runners_up)[ends] / auto.RIVALS
    sharing = field.sides[0].sharing[i] + field.sides[1].sharing[j]
    kept = np.minimum(*places) < CONTENDERS
    by_pair = channels, crowds, sharing, pairs.left == pairs.right + offset
    size = len(field.sides[0].texts.of_row)
    return Example(name, size, Pairs(*(e[kept] for e in pairs)), *(part[kept] for part in by_pair))


def fit(given: Sequence[Example], start: Weights = START, only: str | None = None) -> Weights:
    """For the most true links and the fewest false ones, and the partner first in the ranking."""
    names = [*START.channels, "prior", "crowding", "overlap"]
    begun = torch.tensor([*start.channels.values(), start.prior, start.crowding, start.overlap])
    # Each number moves by a factor, so that small and large ones learn alike and keep their signs.
    moves = torch.zeros(len(names), requires_grad=True)
    is_free = torch.tensor([only in (None, name) for name in names])
    optimiser, shifts = torch.optim.Adam([moves], RATE), [0.0] * len(given)
    for _ in range(STEPS):
        optimiser.zero_grad()
        for at, example in enumerate(given):
            loss, shifts[at] = _loss(example, begun * torch.exp(moves * is_free), shifts[at])
            (loss / sum(other.language == example.language for other in given) ** 0.5).backward()
        (STIFFNESS * moves @ moves).backward()
        optimiser.step()
    *channels, prior, crowding, overlap = (
        round(value, 3) for value in (begun * torch.exp(moves * is_free)).tolist()
    )
    matches = np.concatenate([example.channels[example.is_true] for example in given])
    same_text = start.same_text if only else round(float(np.median(matches @ channels)), 1)
    by_name = dict(zip(START.channels, channels, strict=True))
    return Weights(by_name, prior, crowding, overlap, same_text)


def _loss(example: Example, numbers: torch.Tensor, shift: float) -> tuple[torch.Tensor, float]:
    """The slopes pass through each pair's own odds; its rivals and the shift count as given."""
    channels, (prior, crowding, overlap) = numbers[:-3].double(), numbers[-3:]
    own, crowds, sharing, is_true = map(torch.from_numpy, example[3:])
    odds = prior + (own - crowding * crowds) @ channels - sharing
    fixed, sizes = odds.detach().numpy(), np.array([example.size] * 2)
    shift = decide.overlap_shift(example.pairs, fixed, sizes, shift, rounds=1)
    moved = odds + overlap * shift
    heard = decide.contest(example.pairs, moved.detach().numpy())
    final = moved - moved.detach() + torch.from_numpy(heard)
    is_linked = torch.sigmoid(1.5 * (final - np.log(THRESHOLD / (1 - THRESHOLD))))
    loss = (is_linked * torch.where(is_true, -1, FALSE_LINK)).sum()
    for ends in map(torch.from_numpy, example.pairs):
        totals = torch.zeros(example.size).double().index_add(0, ends, odds.exp())
        # The floor keeps pairs that no channel can see from flattening the weights.
        loss -= RANKING * torch.log(0.05 + odds.exp() / totals[ends])[is_true].sum()
    return loss / (is_true.sum() + 20), shift


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--encoder", "model", default="sentence-transformers/LaBSE", show_default=True)
def main(data: Path, model: str) -> None:
    """DATA holds one folder per set, each with left, right, truth and train.csv."""
    folders = [path.parent for path in sorted(data.glob("*/truth.csv"))]
    fitted = fit([example for folder in folders for example in examples(folder)])
    encoded = [example for folder in folders for example in examples(folder, model)]
    fitted = fit(encoded, fitted, only="meaning")
    weights.FILE.write_text(json.dumps(fitted._asdict(), indent=2) + "\n")
    click.echo(weights.FILE)


if __name__ == "__main__":
    main()
