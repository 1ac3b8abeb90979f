import json
import random
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dhat_cli.cli.xlink import xlink
from dhat_cli.results.evidence import CONTEXT
from dhat_cli.xlink import japanese, maps

CITIES = ["Moscow", "London", "Berlin", "Paris", "Madrid", "Washington"]
SCRIPTS = {
    "Cyrillic": "Москва Лондон Берлин Париж Мадрид Вашингтон",
    "Greek": "Μόσχα Λονδίνο Βερολίνο Παρίσι Μαδρίτη Ουάσινγκτον",
    "Arabic": "موسكو لندن برلين باريس مدريد واشنطن",
    "Hebrew": "מוסקבה לונדון ברלין פריז מדריד וושינגטון",
    "Devanagari": "मॉस्को लंदन बर्लिन पेरिस मैड्रिड वॉशिंगटन",
    "Thai": "มอสโก ลอนดอน เบอร์ลิน ปารีส มาดริด วอชิงตัน",
    "Korean": "모스크바 런던 베를린 파리 마드리드 워싱턴",
    "Japanese": "モスクワ ロンドン ベルリン パリ マドリード ワシントン",
    "Chinese": "莫斯科 伦敦 柏林 巴黎 马德里 华盛顿",
}


def rows_of(path):
    return path.read_text("utf-8").splitlines()


@pytest.mark.parametrize("language", SCRIPTS)
def test_any_script_links_without_training(link, language):
    names = SCRIPTS[language].split()
    assert link(names, sorted(CITIES)) == dict(zip(names, CITIES, strict=True))
    assert f"left: read as {language}" in link.summary


def test_a_title_and_an_artist_teach_each_other_without_a_map(dhat, prints, scores):
    columns = "--on", "作品名=Title", "--on", "絵師=Artist"
    dhat("xlink", "link", prints / "left.csv", prints / "right.csv", "-o", "out", *columns)
    assert scores("out", prints / "truth.csv")["precision_at_1"] > 0.85


def test_whole_records_are_linked_through_unlike_headers(linked, prints, scores):
    folder, result = linked
    for field in (
        "作品名 = Title",
        "絵師 = Artist",
        "制作年 = Date",
        "寸法 = Dimensions",
        "技法 = Medium",
    ):
        assert field in result.stderr
    assert "Acquired" not in result.stderr
    found = scores(folder, prints / "truth.csv")
    assert found["precision"] >= 0.98 and found["recall"] >= 0.9 and found["precision_at_1"] >= 0.97


def test_titles_alone_cannot_tell_prints_apart(dhat, prints, scores, tmp_path):
    ignored = [f"--ignore={name}" for name in ("絵師", "制作年", "寸法", "技法")]
    dhat("xlink", "link", prints / "left.csv", prints / "right.csv", "-o", tmp_path, *ignored)
    assert scores(tmp_path, prints / "truth.csv")["precision_at_1"] < 0.8


def test_the_ranking_is_ordered_and_agrees_with_the_links(linked, read):
    by_left = {}
    for row in read(linked[0] / "ranking.csv"):
        by_left.setdefault(row["left_id"], []).append(row)
    assert len(by_left) == 150
    for rows in by_left.values():
        assert [int(row["rank"]) for row in rows] == list(range(1, 16))
        shown = [float(row["score"]) for row in rows]
        assert shown == sorted(shown, reverse=True) and 0 <= shown[-1] <= shown[0] <= 1
    for pair in read(linked[0] / "pairs.csv"):
        assert by_left[pair["left_id"]][0] == {**pair, "rank": "1"}


def test_tables_with_nothing_in_common_get_no_links(dhat, prints, write, read, links):
    partnered = {row["left_id"] for row in read(prints / "truth.csv")}
    write("left.csv", "\n".join(r for r in rows_of(prints / "left.csv") if r[:4] not in partnered))
    dhat("xlink", "link", "left.csv", prints / "right.csv", "-o", "out")
    assert links("out") == set()


def test_order_of_files_and_rows_and_encoding_change_no_link(dhat, linked, prints, write, links):
    header, *rows = rows_of(prints / "left.csv")
    random.Random(0).shuffle(rows)
    write("left.csv", "\r\n".join([header, *rows]).replace(",", ";").encode("cp932"))
    dhat("xlink", "link", prints / "right.csv", "left.csv", "-o", "out")
    assert {pair[::-1] for pair in links("out")} == links(linked[0])


def test_another_process_writes_the_same_bytes(linked, prints, contents, tmp_path):
    files = prints / "left.csv", prints / "right.csv"
    command = [sys.executable, "-m", "dhat_cli", "xlink", "link", *files, "-o", tmp_path, "-j", "3"]
    subprocess.run(command, check=True, capture_output=True)
    assert contents(tmp_path) == contents(linked[0])


def test_align_overrides_and_joins_columns(dhat, refused, write, links):
    write("a.csv", "id,фамилия,имя\na,Чайковский,Пётр\nb,Рахманинов,Сергей\nc,Прокофьев,Сергей\n")
    write("b.csv", "id,who\nx,Prokofiev Sergei\ny,Tchaikovsky Pyotr\nz,Rachmaninoff Sergei\n")
    command = "xlink", "link", "a.csv", "b.csv", "-o", "out"
    result = dhat(*command, "--align", "имя=who", "--align", "фамилия=who")
    assert "фамилия + имя = who" in result.stderr
    assert links("out") == {("a", "y"), ("b", "z"), ("c", "x")}
    assert "no column 'nom'" in refused(*command, "--align", "nom=who")
    assert "LEFT=RIGHT" in refused(*command, "--align", "who")


def test_names_lead_and_other_digits_are_read(dhat, write, links):
    people = [
        ("محمد عبد الرحمن,القاهرة,٠١٠٠١٢٣٤٥٦٧", "Mohammed Abdul Rahman,Cairo,01001234567"),
        ("فاطمة الزهراء حسن,دمشق,٠١٢٢٩٨٧٦٥٤٣", "Fatima Zahra Hassan,Damascus,01229876543"),
        ("خالد بن يوسف,الرياض,٠١١١٥٥٥٢٣٤١", "Khalid bin Yousef,Riyadh,01115552341"),
        ("عمر الخطيب,بيروت,٠١٥٥٧٧٧٨١٢٣", "Omar Al-Khatib,Beirut,01557778123"),
        ("ليلى إبراهيم,بغداد,٠١٠٩٣٣٣١٩٨٢", "Layla Ibrahim,Baghdad,01093331982"),
        ("أحمد منصور,عمان,٠١٢٧٤٤٤٦٠٠١", "Mahmoud Nasser,Tunis,01066612090"),
    ]
    write("a.csv", "\n".join(["الاسم,المدينة,الهاتف", *(one for one, _ in people)]))
    write("b.csv", "\n".join(["name,city,phone", *(other for _, other in people)]))
    summary = dhat("xlink", "link", "a.csv", "b.csv", "-o", "out").stderr
    assert "compared: الاسم = name" in summary and "الهاتف = phone" in summary
    assert links("out") == {(row, row) for row in "12345"}


def test_labels_are_obeyed(dhat, linked, prints, write, links, groups):
    (a, x), (b, y), (c, z), (d, w), (e, v) = sorted(links(linked[0]))[:5]
    labels = [[a, x, 0], [b, z, 1], [d, e, 1], [w, v, 0]]
    write("labels.csv", [["left_id", "right_id", "match"], *labels])
    files = prints / "left.csv", prints / "right.csv"
    dhat("xlink", "link", *files, "-o", "out", "--labels", "labels.csv")
    assert not links("out") & {(a, x), (b, y), (c, z)}
    assert frozenset((b, z)) in groups("out")
    [joined] = (group for group in groups("out") if d in group)
    assert joined in ({d, e, w}, {d, e, v})


def test_explain_gives_the_evidence_that_the_run_used(dhat, linked, read):
    weakest = min(read(linked[0] / "pairs.csv"), key=lambda row: float(row["score"]))
    lines = dhat("explain", linked[0], weakest["left_id"], weakest["right_id"]).stdout.splitlines()
    evidence = {line.split("  ")[0]: line.split()[-1] for line in lines[1:] if line}
    assert {"作品名", "絵師", "制作年", "寸法", "技法", "prior odds"} <= evidence.keys()
    assert float(evidence.get(CONTEXT, 0)) <= 0.001  # rivals can only take away
    assert "No match" in dhat("explain", linked[0], "J001", "E001").stdout
    assert "same file" in dhat("explain", linked[0], "J001", "J002").stdout


def test_explain_equals_the_score_where_there_are_no_rivals(dhat, link, read):
    link(["Лондон"], ["Landen"])
    printed = dhat("explain", "out", "1", "1").stdout
    score = next(line for line in printed.splitlines() if line.startswith("score")).split()[-1]
    assert "other pairs" not in printed
    assert float(score) == pytest.approx(float(read("out/ranking.csv")[0]["score"]), abs=1e-4)


def test_merge_and_report_serve_the_folder(dhat, linked, read, links, tmp_path):
    folder = shutil.copytree(linked[0], tmp_path / "out")
    dhat("merge", folder)
    dhat("report", folder)
    assert len(read(folder / "merged.csv")) == 300 - len(links(folder))
    assert (folder / "report.html").stat().st_size > 5000
    assert json.loads((folder / "model.json").read_bytes())["languages"] == ["ja", "ja"]


def test_kanji_never_get_chinese_readings_in_silence(link, refused, write):
    assert link(["浅草", "歌川広重"], ["Utagawa Hiroshige", "Asakusa"])["浅草"] == "Asakusa"
    assert "read as Japanese" in link.summary
    link(["伦敦"], ["London"], "--quiet")
    assert "--language ja" in link.summary
    write("left.csv", "title\n山田\n中山\n")
    assert "--language ja" in refused("xlink", "link", "left.csv", "right.csv", "-o", "out")
    readings = ["Zhongshan", "Nakayama", "Yamada"]
    assert link(["山田", "中山"], readings, "--language", "ja")["中山"] == "Nakayama"
    assert link(["山田", "中山"], readings, "--language", "zh-TW")["中山"] == "Zhongshan"
    russian = {"Накаяма": "中山", "Ямада": "山田"}
    write("right.csv", "name\nНакаяма\n")
    assert "--language ja" in refused("xlink", "link", "right.csv", "left.csv", "-o", "out")
    assert link([*russian], ["山田", "中山"], "--language", "ja") == russian


def test_an_encoder_folder_with_pickled_weights_is_refused(refused, write, tmp_path):
    (tmp_path / "pytorch_model.bin").touch()
    table = write("a.csv", "title\nЛондон\n")
    assert "pickle" in refused("xlink", "link", table, table, "-o", "out", "--encoder", tmp_path)


@pytest.mark.parametrize(
    ("module", "extra", "options"),
    [("fugashi", "ja", []), ("sentence_transformers", "neural", ["--encoder", "any"])],
)
def test_a_missing_extra_is_named(refused, prints, monkeypatch, tmp_path, module, extra, options):
    monkeypatch.setitem(sys.modules, module, None)
    japanese._tagger.cache_clear()
    files = prints / "left.csv", prints / "right.csv"
    assert f'pip install ".[{extra}]"' in refused("xlink", "link", *files, "-o", tmp_path, *options)


@pytest.mark.parametrize(
    "left", [[], ["?!"], ["Я" * 5000, "=1+1"], ["Лондон"] * 300, ["😀", "１２"]]
)
def test_odd_tables_keep_every_row(link, read, left):
    link(left, CITIES)
    assert len(read("out/clusters.csv")) == len(left) + len(CITIES)
    assert read("out/pairs.csv") == []


def test_dhat_sends_files_in_different_scripts_to_xlink(dhat, prints, samples):
    assert "`xlink link`" in dhat("run", prints / "left.csv", prints / "right.csv").stderr
    assert "xlink" not in dhat("run", *sorted(samples.glob("products/[!t]*.csv"))).stderr


def test_a_wide_table_is_linked_by_its_most_varied_columns(dhat, linked, links, prints, write):
    for name, words in (("left", ("有り", "無し")), ("right", ("granted", "refused"))):
        header, *rows = rows_of(prints / f"{name}.csv")
        lines = [",".join([header, *(f"{name} {n}" for n in range(20))])]
        lines += [",".join([row, *random.Random(row).choices(words, k=20)]) for row in rows]
        write(f"{name}.csv", "\n".join(lines))
    dhat("xlink", "link", "left.csv", "right.csv", "-o", "out")
    assert len(links("out") & links(linked[0])) >= 0.95 * len(links(linked[0]))
    assert Path("out/schema.json").read_text().count("tell the records apart better") >= 12


def test_tables_without_text_are_sent_to_dhat(refused, write):
    write("a.csv", "when,price\n2020-01-02,$3.50\n2021-03-04,$7.25\n")
    assert "dhat run" in refused("xlink", "link", "a.csv", "a.csv", "-o", "out")


@pytest.mark.parametrize("command", [[], *([name] for name in xlink.commands)])
def test_help_has_an_example_and_loads_no_engine(command):
    call = [sys.executable, "-X", "importtime", "-m", "dhat_cli", "xlink", *command, "--help"]
    result = subprocess.run(call, capture_output=True, text=True, check=True)
    assert "Example:" in result.stdout and "numpy" not in result.stderr


def test_the_generator_writes_the_committed_sample(prints, tmp_path):
    runpy.run_path(str(prints / "generate.py"))["main"](tmp_path)
    for name in ("left", "right", "truth", "train"):
        assert (tmp_path / f"{name}.csv").read_bytes() == (prints / f"{name}.csv").read_bytes()


@pytest.mark.download
@pytest.mark.neural
def test_an_encoder_finds_translations(dhat, refused, link, write):
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    meanings = {"собака": "dog", "хлеб": "bread", "зима": "winter", "корабль": "ship"}
    assert link([*meanings], sorted(meanings.values())) != meanings
    write("pairs.csv", "source,target\nЛондон,London\n")
    dhat("xlink", "train-map", "pairs.csv", "-o", "map.npz", "--encoder", name)
    assert len(maps.load(Path("map.npz")).encoder_revision) == 40
    assert link([*meanings], sorted(meanings.values()), "--map", "map.npz") == meanings
    assert "собака" in dhat("explain", "out", "1", "2").stdout
    command = "xlink", "link", "left.csv", "right.csv", "-o", "out"
    assert name in refused(*command, "--map", "map.npz", "--encoder", "another")
    assert "cannot load" in refused(*command, "--encoder", "out")


@pytest.mark.shared
def test_accuracy_holds_on_real_titles(tmp_path):
    from benchmarks import xlink_bench
    from benchmarks.harness import DataSet
    from tests.needs import SHARED

    data = DataSet(SHARED / "xlink/dbp15k-ja")
    half = xlink_bench.make_set(tmp_path / "half", xlink_bench.true_titles(data), 0.5)
    found = xlink_bench.link(half, tmp_path, data.folder / "train.csv")
    assert found["precision"] >= 0.9 and found["recall"] >= 0.6 and found["precision_at_1"] >= 0.85
