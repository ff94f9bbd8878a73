"""Models from the Hub, served by a stand-in on this machine."""

import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from transformers import AutoModelForTokenClassification

from skbn import CodeBERTEntityVectorizer
from tests.conftest import run_python
from tests.tiny_models import save_roberta

OLD_COMMIT, NEW_COMMIT = "a" * 40, "b" * 40
TEXTS = ["use Java here and sort"]


class Hub(BaseHTTPRequestHandler):
    """Answers ``/someone/tiny/resolve/REVISION/FILE`` with the headers that the client reads."""

    def do_HEAD(self):
        self.server.requests.append((self.command, self.path))
        *_, revision, name = self.path.split("/")
        commit = self.server.main if revision == "main" else revision
        file = self.server.folder / commit / name
        content = file.read_bytes() if file.is_file() else b""
        status = self.server.failures.pop() if self.server.failures else 200 if content else 404
        self.send_response(status)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content) if status == 200 else 0))
        if status == 404 and name.endswith(".json"):  # for the others, answer as a mirror does
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        if self.command == "GET" and status == 200:
            self.wfile.write(content)

    do_GET = do_POST = do_HEAD

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.folder, server.main, server.requests, server.failures = tmp_path, OLD_COMMIT, [], []
    threading.Thread(target=server.serve_forever).start()
    yield server
    server.shutdown()
    server.server_close()


def run_against(port, code, home):
    endpoint = f"http://127.0.0.1:{port}"
    settings = {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1", "no_proxy": "*"}
    return run_python(code, HF_ENDPOINT=endpoint, HF_HOME=str(home), cwd=home, **settings)


def probabilities(folder):
    return CodeBERTEntityVectorizer(folder, output="probability").transform(TEXTS)[0].tolist()


def test_a_model_is_downloaded_once_and_a_fitted_vectorizer_keeps_its_commit(hub, tmp_path):
    old, new = save_roberta(tmp_path / OLD_COMMIT, 1), save_roberta(tmp_path / NEW_COMMIT, 2)
    fit = f"""
        import pathlib, pickle, threading
        from skbn import CodeBERTEntityVectorizer
        started, start = [], threading.Thread.start
        threading.Thread.start = lambda thread: (started.append(thread.name), start(thread))
        vectorizer = CodeBERTEntityVectorizer("someone/tiny", output="probability")
        print(vectorizer.fit_transform({TEXTS})[0].tolist())
        assert not [name for name in started if "conversion" in name], started
        pathlib.Path("saved").write_bytes(pickle.dumps(vectorizer))
    """
    hub.failures = [429]
    first = json.loads(run_against(hub.server_port, fit, tmp_path))
    assert first == pytest.approx(probabilities(old), abs=1e-5)
    assert all(path.startswith("/someone/tiny/resolve/") for _, path in hub.requests)
    downloads = sorted(path.split("/")[-1] for method, path in hub.requests if method == "GET")
    assert downloads == ["config.json", "merges.txt", "pytorch_model.bin", "vocab.json"]

    hub.requests, hub.failures = [], [503] * 100
    assert json.loads(run_against(hub.server_port, fit, tmp_path)) == first
    assert hub.requests == []

    # On another machine, after the model's owner has uploaded new weights in several files.
    hub.main, hub.failures = NEW_COMMIT, []
    model = AutoModelForTokenClassification.from_pretrained(new)
    model.save_pretrained(new, max_shard_size="20KB")
    reopen = f"""
        import pathlib, pickle, sklearn
        saved = pickle.loads(pathlib.Path("../saved").read_bytes())
        print([own.transform({TEXTS})[0].tolist() for own in (saved, sklearn.clone(saved))])
    """
    (tmp_path / "elsewhere").mkdir()
    kept, cloned = json.loads(run_against(hub.server_port, reopen, tmp_path / "elsewhere"))
    assert kept == first
    assert cloned == pytest.approx(probabilities(new), abs=1e-5)
    assert not any(path.endswith(f"{NEW_COMMIT}/pytorch_model.bin") for _, path in hub.requests)


def test_an_unreachable_hub_names_the_way_out(tmp_path):
    code = """
        from skbn import CodeBERTEntityVectorizer
        try:
            CodeBERTEntityVectorizer().fit_transform(["use Java"])
        except OSError as error:
            print(error)
    """
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        message = run_against(closed.getsockname()[1], code, tmp_path)
    assert message.startswith("Cannot load the model 'mrm8488/codebert-base-finetuned-stack")
    assert 'model="compact"' in message
