"""A real server on a free loopback port."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pandas as pd
import pytest

from tests.tables import slip

pytestmark = pytest.mark.serve


@pytest.fixture(scope="module")
def url(clean):
    command = [sys.executable, "-m", "dhat_cli", "serve", clean, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
        finally:
            server.terminate()


@pytest.fixture
def call(url):
    def call(path="/", headers=(), status=200, **form):
        body = urlencode({name: json.dumps(value) for name, value in form.items()})
        headers = {"Content-Type": "application/x-www-form-urlencoded", **dict(headers)}
        connection = HTTPConnection(urlsplit(url).netloc)
        connection.request("POST" if form else "GET", path, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        assert response.status == status, response.text
        if response.headers.get_content_type() == "application/json":
            response.json = json.loads(response.text)
        return response

    return call


def test_a_client_library_reconciles_a_column(url, members):
    from reconciler import reconcile

    asked = pd.DataFrame([*members[:30], *members[400:420]])
    found = reconcile(
        asked["name"].map(slip),
        property_mapping={"city": asked["city"], "born": asked["born"]},
        reconciliation_endpoint=url,
    )
    assert found["match"].tolist() == [True] * 30 + [False] * 20
    assert found["id"][:30].tolist() == list(map(str, range(30)))
    assert found["name"][0] == members[0]["name"]


def test_answers_are_those_of_the_command_also_under_many_clients(call, clean, dhat, members):
    def query(row):
        return {
            "query": slip(row["name"]),
            "limit": 2,
            "properties": [{"pid": "zip", "v": row["zip"]}],
        }

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda row: call(queries={"q": query(row)}).json, members[396:404]))
    for row, answer in zip(members[396:404], answers, strict=True):
        cells = f"name={slip(row['name'])}", f"zip={row['zip']}"
        lines = json.loads(dhat("lookup", clean, *cells, "--top", 2, "--json").stdout)
        found = [(each["id"], each["score"], each["match"]) for each in answer["q"]["result"]]
        assert found == [(x["match_id"], x["match_score"], x["matched"]) for x in lines]


def test_the_manifest_leads_to_previews_suggestions_and_more_columns(call, url, members):
    manifest = call().json
    assert manifest["versions"] == ["0.2"]
    assert {"name", "identifierSpace", "schemaSpace"} <= manifest.keys()

    def path(service, **query):
        assert service["service_url"] + "/" == url
        return f"{service['service_path']}?{urlencode(query)}"

    page = call(manifest["preview"]["url"].replace("{{id}}", "a%26b")[len(url) - 1 :]).text
    assert "&lt;script&gt;" in page and "<script" not in page and "{{7*7}}" in page
    call("/record?id=nobody", status=404)
    suggested = call(path(manifest["suggest"]["property"], prefix="NAM")).json["result"]
    assert [each["id"] for each in suggested] == ["first_name", "last_name"]
    for prefix in ("7", members[7]["name"]):
        assert (
            call(path(manifest["suggest"]["entity"], prefix=prefix)).json["result"][0]["id"] == "7"
        )
    proposed = call(path(manifest["extend"]["propose_properties"], type="record")).json
    assert {"email", "cluster_id"} <= {each["id"] for each in proposed["properties"]}
    assert call(extend={"ids": ["7", "a&b", "nobody"], "properties": [{"id": "email"}]}).json == {
        "meta": [{"id": "email", "name": "email"}],
        "rows": {
            "7": {"email": [{"str": members[7]["email"]}]},
            "a&b": {"email": []},
            "nobody": {"email": []},
        },
    }


def test_every_form_of_query_in_the_specification(call, members):
    row = members[3]
    batch = {
        "only properties": {"properties": [{"pid": "email", "v": [row["email"]]}]},
        "typed": {"query": row["name"], "type": "record", "type_strict": "should", "limit": 1},
        "entity": {"query": row["name"], "properties": [{"pid": "city", "v": {"id": row["city"]}}]},
        "id": {"query": "3"},
    }
    for answers in (call(queries=batch), call("/?" + urlencode({"queries": json.dumps(batch)}))):
        assert [answer["result"][0]["id"] for answer in answers.json.values()] == ["3"] * 4


def test_no_web_page_can_read_the_rows(call):
    call(headers={"Host": "rebound.example"}, status=400)
    for origin in ("https://pages.example", "http://localhost.pages.example", "null"):
        assert "Access-Control-Allow-Origin" not in call(headers={"Origin": origin}).headers
    refine = "http://127.0.0.1:3333"
    assert call(headers={"Origin": refine}).headers["Access-Control-Allow-Origin"] == refine
    assert "steal" not in call("/?callback=steal").text


@pytest.mark.parametrize(
    "form",
    [
        {"queries": []},
        {"queries": {"q": "Ada"}},
        {"queries": {"q": {}}},
        {"queries": {"q": {"query": "\ud800"}}},
        {"queries": {"q": {"query": "Ada", "limit": -1}}},
        {"queries": {"q": {"query": "Ada", "properties": [{"pid": "colour", "v": 1}]}}},
        {"extend": {"ids": [1]}},
    ],
)
def test_a_bad_request_gets_a_message(call, form):
    assert call(status=400, **form).json["message"]


def test_too_much_is_refused(call):
    batch = {str(at): {"query": "Ada"} for at in range(1001)}
    assert "at most 1,000" in call(queries=batch, status=413).json["message"]
    call(headers={"Content-Length": str(2**30)}, queries={}, status=413)


def test_a_port_in_use_is_named(url, clean):
    command = [sys.executable, "-m", "dhat_cli", "serve", clean, "--port", str(urlsplit(url).port)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1 and "cannot listen on 127.0.0.1" in done.stderr
