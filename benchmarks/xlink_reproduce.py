"""Print Table 1 of the cross-language paper beside what `--method paper` gives."""

from __future__ import annotations

from pathlib import Path

import click

from benchmarks import harness
from benchmarks.xlink_bench import read, run, sets_folder
from dhat_cli.results.evaluate import evaluate
from dhat_cli.xlink.fields import tidied
from dhat_cli.xlink.paper import SIDES, words

TOPS = (1, 5, 10, 15)
PUBLISHED = {"Without titles": (2.3, 12.2, 17.4, 22.7), "With titles": (29.1, 41.9, 50.0, 54.7)}
CAVEAT = """
Neither the pairs nor the vectors are the paper's, which are not public. These are 600 Tanaka
sentences, and 74 training and 173 test titles from the Met. The paper trained its vectors on
Wikipedia. A third of the test titles' words are in no training pair, so expect lower figures."""
VECTORS = click.Path(exists=True, path_type=Path)


def export(model: Path, needed: set[str], path: Path) -> Path:
    """The needed words of a spaCy model, in word2vec's text format."""
    from spacy.vocab import Vocab

    vocabulary = Vocab().from_disk(model / "vocab")
    known = sorted(filter(vocabulary.has_vector, needed))
    lines = [" ".join([word, *map(str, vocabulary.get_vector(word))]) for word in known]
    path.write_text("\n".join([f"{len(known)} {vocabulary.vectors_length}", *lines, ""]), "utf-8")
    return path


@click.command()
@click.argument("data", type=harness.FOLDER)
@click.option(
    "--vectors",
    type=(VECTORS, VECTORS),
    metavar="JAPANESE ENGLISH",
    help="Vector files, or folders of spaCy models.  [default: train on the pairs and titles]",
)
@harness.output_option
def main(data: Path, vectors: tuple[Path, Path] | None, output: Path) -> None:
    """DATA holds the folders ukiyoe-plain and tanaka-600."""
    data, work = sets_folder(data), output / "xlink"
    [prints] = harness.find_sets(data, ["ukiyoe-plain"])
    sentences, titles = data / "tanaka-600/train.csv", prints.folder / "train.csv"
    work.mkdir(parents=True, exist_ok=True)
    options: list[object] = ["--method", "paper", "-o", work / "paper.npz"]
    for at, (side, language) in enumerate(zip(SIDES, ("ja", "en"), strict=True)):
        texts = [title for _, title in read(prints.files[at])]
        if vectors is None:
            (work / f"{side}.txt").write_text("\n".join(texts), "utf-8")
            options += [f"--{side}-corpus", work / f"{side}.txt"]
        elif vectors[at].is_dir():
            texts += [row[at] for path in (sentences, titles) for row in read(path)]
            needed = {word for text in tidied(texts) for word in words(text, language)}
            options += [f"--{side}-vectors", export(vectors[at], needed, work / f"{side}.vec")]
        else:
            options += [f"--{side}-vectors", vectors[at]]

    rows = []
    for name, files in zip(PUBLISHED, ([sentences], [sentences, titles]), strict=True):
        run("train-map", *files, *options)
        run("link", *prints.files, "--map", work / "paper.npz", "-o", work / "result")
        scores = evaluate(work / "result", prints.truth)
        rows.append([name, "paper", *(f"{share}%" for share in PUBLISHED[name])])
        rows.append([name, "ours", *(f"{scores[f'precision_at_{n}']:.1%}" for n in TOPS)])
    harness.print_table("Table 1: precision", ["Map", "", *(f"Top {n}" for n in TOPS)], rows)
    print(CAVEAT)


if __name__ == "__main__":
    main()
