from pathlib import Path

import pandas as pd
import pytest

import dhat_cli


def frame(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_the_api_gives_what_the_commands_give(dhat, samples, tmp_path, contents, scores):
    left, right, truth = (samples / f"products/{name}.csv" for name in ("left", "right", "truth"))
    result = dhat_cli.link([frame(left), frame(right)])
    result.save(tmp_path / "api")
    dhat("run", left, right, "-o", out := tmp_path / "commands")
    assert contents(tmp_path / "api") == contents(out)
    assert result.evaluate(frame(truth)).items() <= scores(out, truth).items()
    first = list(result.pairs.iloc[0, :2])
    assert result.explain(*first) + "\n" == dhat("explain", out, *first).stdout
    dhat("merge", out, "--rule", "longest", "--verbatim")
    assert result.merge("longest").fillna("").astype(str).equals(frame(out / "merged.csv"))


def test_typed_columns_a_named_index_and_labels(people):
    table = pd.read_csv(people, index_col="id")
    table["mixed"] = [1, "=two", None, *[2.5] * 9]
    table["code"] = [5551234567, None] * 6
    before = table.copy()
    labels = pd.DataFrame({"left_id": [1], "right_id": [7], "match": [False]})
    clusters = dhat_cli.dedupe(table, labels=labels).clusters
    pd.testing.assert_frame_equal(clusters[list(table)], table, check_names=False)
    assert clusters.cluster_id[3] == clusters.cluster_id[12]
    assert clusters.cluster_id[1] != clusters.cluster_id[7]
    assert table.equals(before)


def test_sparse_and_other_pandas_types(tmp_path):
    table = pd.DataFrame(
        {
            "sparse": pd.arrays.SparseArray([1.5, None]),
            "month": pd.PeriodIndex(["2021-03", None], freq="M"),
            "months": pd.Categorical(pd.PeriodIndex(["2021-03", "2021-04"], freq="M")),
            "phone": pd.Categorical([5551234567.0, None]),
            "half": pd.Series([0.1, None], dtype="float16"),
        }
    )
    result = dhat_cli.dedupe(table)
    pd.testing.assert_frame_equal(result.clusters[list(table)], table)
    result.save(tmp_path)
    assert frame(tmp_path / "clusters.csv")[list(table)].to_numpy().tolist() == [
        ["1.5", "2021-03", "2021-03", "5551234567", "0.1"],
        ["", "", "2021-04", "", ""],
    ]


def test_a_filtered_frame_gets_its_own_clusters_back(people):
    table = pd.read_csv(people).drop(columns="id")
    table.loc[4] = None
    table = table[table.index != 1].sample(frac=1, random_state=0)
    table["cluster"] = dhat_cli.dedupe(table).clusters.cluster_id
    assert table.cluster.notna().all() and table.cluster.nunique() == 9
    assert table.cluster[0] == table.cluster[6] and table.cluster[2] == table.cluster[11]


def test_pairs_and_merged_rows_keep_the_dtypes(people):
    table = pd.read_csv(people).assign(paid=range(12), seen=pd.date_range("2024-01-01", periods=12))
    result = dhat_cli.dedupe(table, options=dhat_cli.Options(on=("name", "email"), ignore="phone"))
    assert result.pairs[["left_id", "right_id"]].to_numpy().tolist() == [[1, 7], [3, 12]]
    assert "A match" in result.explain(*result.pairs.iloc[0, :2])
    merged = result.merge("paid=sum", "seen=max")
    assert (merged.paid[0], merged.seen[0]) == (6, table.seen[6])
    assert merged.seen.dtype == table.seen.dtype and result.merge().paid.dtype == table.paid.dtype
    assert result.merge(keep="newest:seen", each_row=True).canonical_paid[0] == 6


def test_join_keeps_the_index_and_gives_what_the_command_gives(dhat, people, write):
    reference = pd.read_csv(people)[:6].assign(points=range(6))
    mine = pd.read_csv(people, index_col="id")[6:]
    joined = dhat_cli.join(mine, reference)
    pd.testing.assert_frame_equal(joined[list(mine)], mine)
    assert joined.points.dropna().to_dict() == {7: 0, 12: 2} and joined.points.dtype == "Int64"
    mine.to_csv("mine.csv"), reference.to_csv("reference.csv", index=False)
    dhat("join", "mine.csv", "reference.csv", "-o", "joined.csv")
    assert joined.to_csv(lineterminator="\n") == Path("joined.csv").read_text()
    ranked = dhat_cli.join(mine, reference, top=2, on="name")
    assert ranked.points[ranked.matched].to_dict() == {7: 0, 12: 2}


@pytest.mark.parametrize("library", ["polars", "pyarrow.csv"])
def test_polars_frames_and_arrow_tables(people, library):
    table = pytest.importorskip(library).read_csv(people)
    result = dhat_cli.dedupe(table)
    assert result.clusters.cluster_id.nunique() == len(result.merge()) == 10
    assert result.clusters.id.sum() == 78
    assert dhat_cli.join(table, table).match_id.notna().all()


def test_the_package_is_also_called_dhat():
    import dhat

    assert sorted(dhat.__all__) == sorted([*dhat_cli.__all__, "__version__"])
    assert all(getattr(dhat, name) is getattr(dhat_cli, name) for name in dhat.__all__)


def test_wrong_arguments(people):
    with pytest.raises(dhat_cli.InputError, match="list or a mapping"):
        dhat_cli.link(frame(people))
    with pytest.raises(dhat_cli.InputError, match="threshold"):
        dhat_cli.dedupe(frame(people), options=dhat_cli.Options(threshold=50))


def test_the_frames_of_a_result_can_be_edited(samples):
    given = pd.read_csv(samples / "contacts/records.csv")
    before, result = given.copy(), dhat_cli.dedupe(given)
    for frame in (result.merge(), result.lookup(given.head(3)), result.clusters):
        for column in range(frame.shape[1]):
            frame.iloc[0, column] = frame.iloc[1, column]
        assert frame.iloc[0].equals(frame.iloc[1])
    assert given.equals(before)
