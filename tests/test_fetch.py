"""The fetcher, against a stand-in for the API on loopback."""

import gzip
import json
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

import skbn
from skbn.datasets import _fetch, fetch_questions

KEY = "s3cr3t((key"
TOO_MANY = b"<html>Too many requests</html>"


def throttled(message):
    return {"error_id": 502, "error_name": "throttle_violation", "error_message": message}


def question(number, date):
    text = {
        "title": f"Q &amp; A {number}",
        "body": "<p>body</p>",
        "tags": ["c#"],
        "owner": {"user_id": 1},
    }
    return {"question_id": number, "creation_date": date, **text}


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        server, query = self.server, dict(parse_qsl(urlsplit(self.path).query))
        server.requests.append({**query, "agent": self.headers["User-Agent"]})
        page, size = int(query.get("page", 1)), int(query["pagesize"])
        matches = [
            q for q in server.questions if q["creation_date"] <= int(query.get("todate", 2**40))
        ]
        reply = {
            "items": matches[(page - 1) * size : page * size],
            "has_more": len(matches) > page * size,
        }
        change = server.changes.get(len(server.requests), {})
        if size > 100 or (page > 25 and "key" not in query):
            change = {"error_id": 403, "error_name": "access_denied", "error_message": "too deep"}
        plain = isinstance(change, bytes)
        if change == TOO_MANY:
            self.send_response(429)
            self.send_header("Retry-After", "7")
        else:
            self.send_response(503 if plain else 400 if "error_id" in change else 200)
        self.end_headers()  # without Content-Encoding, as behind some proxies
        self.wfile.write(change if plain else gzip.compress(json.dumps(reply | change).encode()))

    def log_message(self, *args):
        pass


@pytest.fixture
def api(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        server.questions = [question(i, 10 * i) for i in range(250, 0, -1)]
        server.requests, server.changes, server.waits = [], {}, []
        monkeypatch.setattr(time, "sleep", lambda wait: wait and server.waits.append(wait))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(
            _fetch, "API_URL", f"http://127.0.0.1:{server.server_port}/2.3/questions"
        )
        monkeypatch.setattr(_fetch, "_SECONDS_BETWEEN_REQUESTS", 0)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
        yield server
        server.shutdown()


def ids(n, **options):
    return fetch_questions("C#", n, **options)["id"].tolist()


def test_pages_are_fetched_once_and_then_read_from_disk(api):
    frame = fetch_questions("C#", 150, site="superuser")
    assert frame["id"].tolist() == list(range(250, 100, -1))
    assert frame.loc[0, ["title", "body", "tags"]].tolist() == ["Q & A 250", "body", ["c#"]]
    assert [(r["tagged"], r["site"], r["filter"]) for r in api.requests] == [
        ("c#", "superuser", "withbody")
    ] * 2
    assert fetch_questions("c#", 150, site="superuser").equals(frame)
    assert len(api.requests) == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({2: throttled("more requests available in 80000 seconds")}, "in 80000 seconds"),
        ({2: b"<html>down</html>"}, "HTTP 503"),
        ({2: b"\x1f\x8b\x08 cut short"}, "request failed"),
        ({1: {"quota_remaining": 0}}, "quota is spent"),
    ],
)
def test_an_interrupted_fetch_carries_on_though_new_questions_arrive(api, changes, message):
    api.changes = changes
    with pytest.raises(OSError, match=f"{message}.*The 100 questions so far are kept"):
        ids(180)
    n_before = len(api.requests)
    api.questions[:0] = [question(i, 10 * i) for i in range(400, 250, -1)]
    assert ids(180) == list(range(250, 70, -1))
    assert len(api.requests) == n_before + 1


def test_backoff_is_kept_even_by_the_next_call(api, monkeypatch):
    api.changes = {1: {"backoff": 60}}
    stopped = time.time()
    monkeypatch.setattr(time, "time", lambda: stopped)
    ids(100)
    ids(101)
    assert api.waits == [pytest.approx(62)]


def test_requests_name_the_package(api):
    ids(1)
    assert api.requests[0]["agent"] == f"skbn/{skbn.__version__}"


@pytest.mark.parametrize(
    ("refusal", "wait"),
    [
        (throttled("Violation of backoff parameter"), 12),
        (throttled("too many requests from this IP, more requests available in 30 seconds"), 32),
        (TOO_MANY, 9),
    ],
)
def test_a_throttled_request_is_repeated_after_a_wait(api, refusal, wait):
    api.changes = {2: refusal}
    assert ids(200) == list(range(250, 50, -1))
    assert api.waits == [wait]


def test_a_throttle_that_lasts_ends_in_an_error(api):
    api.changes = dict.fromkeys(range(1, 10), throttled("slow"))
    with pytest.raises(OSError, match="throttle_violation: slow"):
        ids(1)
    assert (len(api.requests), api.waits) == (4, [12, 22, 42])


def test_a_crowded_second_just_before_the_next_question(api):
    api.questions = [question(i, 501 if i > 150 else 500) for i in range(300, 0, -1)]
    assert ids(300) == list(range(300, 0, -1))


def test_many_questions_from_one_second(api):
    api.questions = [
        question(i, 500 if 20 < i < 290 else i * 10 if i >= 290 else i) for i in range(300, 0, -1)
    ]
    assert ids(300) == list(range(300, 0, -1))


def test_more_questions_than_25_pages_hold(api):
    api.questions = [question(i, 10 * i) for i in range(2700, 0, -1)]
    assert len(set(ids(2700))) == 2700


@pytest.mark.parametrize("n_questions", [0, 30])
def test_a_site_with_too_few_questions_gives_them_all(api, n_questions):
    del api.questions[n_questions:]
    with pytest.warns(UserWarning, match=f"only {n_questions} questions tagged 'c#'"):
        assert len(ids(50)) == n_questions


def test_the_key_is_sent_but_never_shown_or_saved(api, tmp_path):
    api.changes = {
        2: {"error_id": 400, "error_name": "bad", "error_message": f"{KEY} or s3cr3t%28%28key"}
    }
    with pytest.raises(OSError, match="<key> or <key>") as caught:
        ids(150, key=KEY)
    assert api.requests[0]["key"] == KEY
    assert "s3cr3t" not in "".join(traceback.format_exception(caught.value))
    (saved,) = tmp_path.rglob("*.json")
    assert "s3cr3t" not in str(saved) + saved.read_text()


@pytest.mark.parametrize(("tag", "n"), [("..", 1), ("", 1), ("c#", 0)])
def test_bad_arguments_make_no_request(api, tag, n):
    with pytest.raises(ValueError, match="must be"):
        fetch_questions(tag, n)
    assert not api.requests


def test_a_tag_cannot_lead_out_of_the_data_folder(api, tmp_path):
    fetch_questions("../../../up", 1)
    assert [path.parent.parent for path in tmp_path.rglob("*.json")] == [
        tmp_path / "skbn" / "stackoverflow"
    ]
