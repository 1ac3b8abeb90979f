import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from dhat_cli.report import choice

MARKUP = "</script><img src=x onerror=document.title='run'>{script}"
VIEWS = ("overview", "doubtful", "sample", "clusters", "answers", "details")
pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def report(browser, dhat):
    """Write the report of `out` and open it, in a browser that keeps its storage."""
    page, trouble = browser.new_page(viewport={"width": 1000, "height": 700}), []
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request))

    def report(view="overview", folder="out"):
        dhat("report", folder)
        page.goto("about:blank")
        page.goto(f"{Path(folder, 'report.html').resolve().as_uri()}#{view}")
        return page

    yield report
    page.close()
    assert not trouble


@pytest.fixture
def products(dhat, samples, write):
    dhat("run", samples / "products/left.csv", samples / "products/right.csv", "-o", "out")


def go(page, view):
    page.click(f"nav a[href='#{view}']")
    page.wait_for_selector(f"nav a[href='#{view}'][aria-current=true]")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def save(page):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as("labels.csv")


def apply(page, dhat):
    """Save the answers, and type the command that the page gives."""
    save(page)
    program, *arguments = shlex.split(page.locator(".apply").first.text_content())
    return dhat(*[program] * (program != "dhat"), *arguments)


def cluster(page, text):
    page.fill("#search", text)
    return page.locator(".cluster").first


def test_the_first_screen_says_what_was_found_how_sure_it_is_and_what_to_do(report, dhat, people):
    dhat("run", people, "-o", "my out")
    page = report(folder="my out")
    text = page.inner_text("main")
    assert "2 of 12 rows are duplicates" in text and "2 matched pairs: 2 sure" in text
    assert "Decided mostly by" in text and "dhat match 'my out' --labels labels.csv" in text
    assert page.locator("#merge").bounding_box()["y"] < 650
    go(page, "doubtful")
    assert "No decision was close" in page.inner_text("main")
    assert not re.search("log-odds|prior|cut|\\b1 rows", page.locator("main").text_content())


def test_answers_outlast_a_reload_and_reach_the_next_run(report, products, dhat, read):
    page = report("doubtful")
    press(page, "d", "ArrowLeft", "s", "u")
    save(page)
    assert "2 answers, saved" in page.inner_text("#status")
    page.reload()
    assert page.inner_text("#place").startswith("Pair 3 of")
    press(page, "d", "ArrowLeft", "ArrowLeft")
    assert page.inner_text("#actions [aria-pressed=true]").startswith("Unsure")
    assert "report.html" in apply(page, dhat).stderr
    same, unsure, different = labels = read("labels.csv")
    assert [label["match"] for label in labels] == ["1", "", "0"]
    pairs = [(pair["left_id"], pair["right_id"]) for pair in read("out/pairs.csv")]
    assert [(each["left_id"], each["right_id"]) in pairs for each in (same, different)] == [
        True,
        False,
    ]

    page = report("answers")
    page.locator(".answer", has_text=different["left_id"]).get_by_text("Withdraw").click()
    apply(page, dhat)
    assert read("labels.csv") == [same, unsure]
    assert (
        "A label" not in dhat("explain", "out", different["left_id"], different["right_id"]).stdout
    )


def test_clusters_are_searched_split_confirmed_and_joined(report, dhat, people, groups, read):
    dhat("run", people, "-o", "out")
    page = report("clusters")
    assert page.locator(".cluster").count() == 2
    assert cluster(page, "QUÍNTERRO alder").locator("mark").all_inner_texts() == [
        "Quinterro",
        "Quintero",
    ]
    cluster(page, "quinterro").get_by_text("Take out").last.click()
    assert page.locator(".taken-out").count() == 1
    cluster(page, "ngozi").get_by_text("Confirm").click()
    cluster(page, "tobias").get_by_text("Join with").click()
    cluster(page, "haddad").get_by_text("Join with").click()
    cluster(page, "yuki").get_by_text("Join with").click()
    cluster(page, "petrov").get_by_text("Join with").click()
    page.click("#undo")
    apply(page, dhat)
    assert len(read("labels.csv")) == 3
    assert groups("out") == {frozenset({"3", "12"}), frozenset({"2", "9"})}


def test_contradictions_are_pointed_out(report, dhat, people):
    dhat("run", people, "-o", "out")
    page = report("clusters")
    for text in ("tobias", "quintero"):
        cluster(page, text).get_by_text("Join with").click()
    page.locator(".cluster").get_by_text("Take out").last.click()
    page.get_by_text("Some contradict").click()
    page.wait_for_selector("#contradictions .answer")
    assert page.locator("#contradictions .answer").count() == 3
    page.locator("#contradictions").get_by_text("Withdraw").last.click()
    assert not page.locator(".warning").count()


def test_the_sample_gives_a_precision_with_its_interval(report, products):
    page = report("sample")
    press(page, *"sssssssssud")
    go(page, "overview")
    assert (
        "90%: 9 of 10 checked at random were right (95% interval: 60% to 98%)"
        in page.inner_text("main")
    )


def test_a_double_click_answers_once_and_the_last_pair_ends_the_review(report, dhat, people):
    dhat("run", people, "-o", "out")
    page = report("sample")
    page.dblclick("#same")
    assert page.inner_text("#place") == "Pair 2 of 2"
    page.dispatch_event("body", "keydown", {"key": "ы", "code": "KeyS"})  # a Russian layout
    press(page, "d")
    assert page.inner_text("#place") == "Finished" and "2 of 2 checked" in page.inner_text("main")


def test_small_differences_are_marked_and_fillers_are_not(report, dhat, write):
    prose = "word " * 200
    rows = [
        ["id", "blood", "sum", "day", "note", "name", "text"],
        [1, "A+", "-120.50", "03/04/1980", "n/a", "שלום עולם!", prose + "first"],
        [2, "A-", "120.50", "04/03/1980", "seen", "שלום עולם!", prose + "second"],
    ]
    labels = write("given.csv", "left_id,right_id,match\n1,2,1\n")
    dhat("run", write("in.csv", rows), "-o", "out", "--labels", labels)
    page = report("sample")
    press(page, "ArrowLeft")  # the label has answered it
    assert set(page.locator("#pair mark").all_inner_texts()) == {*rows[1][1:4], *rows[2][1:4]}
    assert page.locator("#pair .cell:dir(rtl)").count() == 2
    page.get_by_text("Show all").first.click()
    assert "first" in page.locator("#pair mark").all_inner_texts()


def test_a_phone_shows_both_records_and_a_wide_pair_keeps_its_buttons(report, dhat, people, write):
    header, *lines = people.read_text().splitlines()
    more = [f"extra{at}" for at in range(200)]
    wide = [",".join([*more, header]), *(",".join([*["x"] * 200, line]) for line in lines)]
    dhat("run", write("wide.csv", "\n".join(wide)), "-o", "out")
    page = report()
    page.set_viewport_size({"width": 390, "height": 700})
    for view in (*VIEWS, "sample"):
        go(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, view
    assert min(cell.bounding_box()["width"] for cell in page.locator("#pair .cell").all()[:2]) > 150
    assert "extra" not in page.locator("#pair tr").nth(1).inner_text()
    page.evaluate("scrollTo(0, 5000)")
    assert 0 <= page.locator("#same").bounding_box()["y"] < 50
    press(page, "s")
    assert 0 < page.locator("#pair").bounding_box()["y"] < 300


def test_a_large_result_shows_a_part_and_says_so(report, dhat, samples, write, monkeypatch):
    for name, value in {"EVERY_ROW": 40, "SAMPLED": 3, "MOST_DOUBTFUL": 3}.items():
        monkeypatch.setattr(choice, name, value)
    summary = dhat("run", samples / "contacts/records.csv", "-o", "out").stderr
    page = report("clusters")
    assert re.search(r"This page holds \d\d of [\d,]{3,} rows", page.inner_text("#listed"))
    page.select_option("#order", "size")
    assert page.inner_text(".cluster h3").endswith(re.search(r"largest(: \d+ rows)", summary)[1])


def test_an_xlink_report_has_both_headers_and_its_own_command(report, dhat, samples, write):
    files = samples / "prints/left.csv", samples / "prints/right.csv"
    dhat("xlink", "link", *files, "-o", "out", "--threshold", 0.8)
    page = report("sample")
    headers = [set(file.read_text("utf-8").splitlines()[0].split(",")) for file in files]
    assert all(own & set(page.locator("#pair b bdi").all_inner_texts()) for own in headers)
    press(page, "d")
    apply(page, dhat)
    assert json.loads(Path("out/model.json").read_text("utf-8"))["threshold"] == 0.8
    assert report().inner_text("#status").startswith("1 answer,")


def test_users_text_stays_text(report, dhat, people, write):
    write(people, re.sub("street|Alder|Juniper", MARKUP, people.read_text()))
    dhat("run", people, "-o", "out")
    page = report("sample")
    press(page, "s")
    for view in VIEWS[2:]:
        go(page, view)
        assert "</script><img" in page.inner_text("main")
    assert page.title() == "dhat: people" and not page.locator("img").count()
