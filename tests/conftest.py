import gc
import os
import signal
from pathlib import Path

import pytest

from entrain_core.speech import pretrained

# Tests run side by side, and threads that wait for a busy core spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# For the same reason, only an analysis that names its number of jobs starts worker processes.
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
# A background process inherits SIG_IGN for SIGINT, and tests that interrupt themselves would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(50_000)  # A full collection visits every object of every library that was loaded.

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and files beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "corpora").is_dir():
        pytest.skip("needs the real data in ../shared, which is not part of the repository")
    return folder


@pytest.fixture(scope="session")
def model_folder():
    """model_folder(name) is a pretrained model's folder. Only CI downloads one that is absent."""

    def located(name):
        pytest.importorskip("transformers")
        if pretrained.needs_download(name) and not os.environ.get("CI"):
            pytest.skip(f"needs the model {name}; set CI=true to download it")
        return pretrained.locate(name, download=True)

    return located


@pytest.fixture(scope="session", autouse=True)
def private_user(tmp_path_factory):
    """No test or fixture touches the studies or the key of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENTRAIN_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty folder of studies, so that no test or rerun meets what another left there."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ENTRAIN_HOME", str(folder))
    return folder
