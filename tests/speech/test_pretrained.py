import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from entrain_core.errors import InputError
from entrain_core.speech import pretrained

hub = pytest.importorskip("huggingface_hub")


@pytest.fixture
def listing(monkeypatch, tmp_path):
    """A hub with the files that a test puts in the list, and an empty cache."""
    files = []
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "list_repo_files", lambda name, token: files)
    monkeypatch.setattr(hub, "hf_hub_download", lambda *_, **__: pytest.fail("a download"))
    return files


class StandInHub(BaseHTTPRequestHandler):
    """Serves owner/public and owner/other to anyone, and owner/gated's files only for a token."""

    FILES = {"config.json": b'{"model_type": "bert"}', "model.safetensors": b"weights"}  # noqa: RUF012

    def do_GET(self):
        token, path = self.headers["Authorization"], self.path.partition("?")[0]
        self.server.requests.append((path, token))
        status, body, headers = 200, self.FILES.get(path.rpartition("/")[2]), {}
        if "/tree/" in path:
            listed = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in self.FILES]
            body = json.dumps(listed).encode()
        elif body is None:
            status, body = 404, b""
        elif "gated" in path and not token:
            status, body, headers = 401, b"", {"X-Error-Code": "GatedRepo"}
        self.send_response(status)
        headers |= {"X-Repo-Commit": "0" * 40, "ETag": len(body), "Content-Length": len(body)}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET


USE_THE_HUB = """
import os, pytest, huggingface_hub
from entrain_core.errors import InputError
from entrain_core.speech import pretrained

def use(name):
    folder = pretrained.locate(name, download=True)
    assert pretrained.load("AutoConfig", folder).model_type == "bert"

use("owner/public")
del os.environ["HF_TOKEN"]  # The stored login is left.
use("owner/other")
with pytest.raises(InputError, match="hf auth login"):
    use("owner/gated")
for file in ("config.json", "model.safetensors"):  # As `hf download` does.
    huggingface_hub.hf_hub_download("owner/gated", file)
use("owner/gated")
"""


def test_no_token_is_sent_and_a_gated_model_is_used_once_the_user_has_fetched_it(tmp_path):
    pytest.importorskip("transformers")
    (tmp_path / "token").write_text("hf_stored")
    with ThreadingHTTPServer(("127.0.0.1", 0), StandInHub) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))}
        environment |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_TOKEN": "hf_from_the_environment",
            "no_proxy": "127.0.0.1",
        }
        try:
            subprocess.run([sys.executable, "-c", USE_THE_HUB], env=environment, check=True)
        finally:
            server.shutdown()
    paths = {path for path, _ in server.requests}
    assert {f"/owner/{name}/resolve/main/model.safetensors" for name in ("public", "other")} < paths
    assert {(path, token) for path, token in server.requests if token} == {
        (f"/owner/gated/resolve/main/{file}", "Bearer hf_stored") for file in StandInHub.FILES
    }


def test_nothing_is_downloaded_unasked(listing):
    listing += ["config.json", "model.safetensors"]
    assert pretrained.needs_download("owner/model")
    with pytest.raises(InputError, match="not on this computer"):
        pretrained.locate("owner/model")


def test_only_descriptions_and_safetensors_are_fetched_and_the_weights_last(listing, monkeypatch):
    listing += ["model.safetensors", "config.json", "pytorch_model.bin", "modeling.py", "vocab.txt"]
    fetched = []
    monkeypatch.setattr(hub, "hf_hub_download", lambda _, file, **__: fetched.append(file) or file)
    pretrained.locate("owner/model", download=True)
    assert fetched == ["config.json", "vocab.txt", "model.safetensors"]


def test_pickled_weights_are_refused(listing, tmp_path):
    listing += ["config.json", "pytorch_model.bin"]
    with pytest.raises(InputError, match="no safetensors weights"):
        pretrained.locate("owner/model", download=True)
    for name in listing:
        (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=r"model\.safetensors"):
        pretrained.locate(tmp_path)


def test_with_no_network_the_message_says_how_to_use_a_folder(listing, monkeypatch):
    def unreachable(name, token):
        raise ConnectionError

    monkeypatch.setattr(hub, "list_repo_files", unreachable)
    with pytest.raises(InputError, match="hf download owner/model --local-dir FOLDER"):
        pretrained.locate("owner/model", download=True)


def test_a_mistyped_folder_is_not_looked_up(listing, tmp_path):
    with pytest.raises(InputError, match="neither a folder nor"):
        pretrained.locate(tmp_path / "missing", download=True)


def test_a_models_own_code_is_not_run(tmp_path):
    pytest.importorskip("transformers")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="can't be loaded"):
        pretrained.load("AutoModel", tmp_path)
    assert not (tmp_path / "ran").exists()


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\[models\]"):
        pretrained.locate("owner/model")


def test_the_libraries_load_only_when_used():
    code = (
        "import sys, entrain_core.speech.completion, entrain_core.speech.status;"
        "assert not {'torch', 'transformers', 'huggingface_hub', 'scipy'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
