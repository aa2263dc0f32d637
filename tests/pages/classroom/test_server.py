import asyncio
import tempfile

import pytest
from starlette.responses import PlainTextResponse

from entrain_core.bundle import bundled
from pages.classroom import cleanup, limits, server, visitors
from pages.classroom.server import JoinCodeMiddleware, SessionMiddleware
from pages.classroom.uploads import Uploads


def request(secret, method, name, size=0):
    """Whether a request reaches Streamlit."""
    reached = []

    async def streamlit(scope, receive, send):
        reached.append(scope)
        await send({"type": "http.response.start", "status": 204, "headers": []})

    async def receive():
        return {"type": "http.request", "body": b"x" * size}

    async def send(message):
        assert message.get("status", 204) == (204 if secret else 400) or "body" in message

    headers = [(b"cookie", f"entrain_visitor={secret}".encode()), (b"content-length", b"%d" % size)]
    scope = {"type": "http", "method": method, "path": name, "headers": headers}
    asyncio.run(SessionMiddleware(streamlit)(scope, receive, send))
    return bool(reached)


@pytest.fixture
def uploads(monkeypatch):
    monkeypatch.setattr(limits, "VISITOR_UPLOAD_BYTES", 10)
    monkeypatch.setattr(limits, "CLASS_UPLOAD_BYTES", 15)
    monkeypatch.setattr(server, "UPLOADS", held := Uploads())
    return held


def test_uploads_are_limited_for_each_visitor_and_for_all(uploads):
    tries = [("", 1), ("ann", 6), ("ann", 6), ("ann", 4), ("bo", 6), ("bo", 5)]
    taken = [request(who, "PUT", f"/{n}", size) for n, (who, size) in enumerate(tries)]
    assert taken == [False, True, False, True, False, True]
    assert "1 file. In a classroom, you may upload" in uploads.refusal("ann")
    assert "class's room" in uploads.refusal("bo") and not uploads.refusal("cy")


def test_a_file_that_is_removed_or_left_behind_frees_its_room(uploads):
    uploads.open_page(1, "ann")
    assert request("ann", "PUT", "/a", 9)
    request("bo", "DELETE", "/a")
    assert not request("ann", "PUT", "/b", 9)
    request("ann", "DELETE", "/a")
    assert request("ann", "PUT", "/c", 9)
    uploads.close_page(1)
    assert not uploads.refusal("ann") and request("ann", "PUT", "/d", 9)


@pytest.mark.parametrize(
    ("kind", "query", "cookie", "status"),
    [
        ("http", "", "", 403),
        ("http", "join=cat", "entrain_visitor=ann", 403),
        ("websocket", "", "entrain_class=cat", None),
        ("http", "join=owl", "", 303),
        ("http", "", "entrain_class=owl", 200),
    ],
)
def test_only_those_with_the_code_enter(kind, query, cookie, status):
    sent = []

    async def send(message):
        sent.append(message)

    headers = [(b"host", b"teacher"), (b"cookie", cookie.encode())]
    scope = {"type": kind, "path": "/", "query_string": query.encode(), "headers": headers}
    asyncio.run(JoinCodeMiddleware(PlainTextResponse("data"), "owl")(scope, None, send))
    assert sent[0].get("status") == status


def test_the_room_is_deleted_when_its_server_dies(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(bundled()))
    (room := tmp_path / "room" / "visitors" / "ann").mkdir(parents=True)
    (room / "voice.wav").touch()
    with cleanup.start(tmp_path / "room"):
        assert room.exists()
    assert not (tmp_path / "room").exists()


def test_settings_offer_no_path_and_give_none_away(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(server, "own_folder", lambda room: visitors.folder_of(room, "ann"))
    views = {
        "corpus": {"view": "Files"},
        "style": {"style_tab": "Model and training", "box_style": True},
        "convergence": {"box_convergence": True},
    }
    with visitors.open_room(None) as room:
        study = visitors.first_study(visitors.folder_of(room, "ann"))
        for name, state in views.items():
            app = open_page(name, study)
            for key, value in (state | {"box_code": True}).items():
                app.session_state[key] = value
            assert not app.run().exception
            assert [each.label for each in app.text_input] == []
            shown = [each.value.replace("\\", "") for each in [*app.caption, *app.code]]
            assert not any(room.name in text for text in shown)
        assert app.button("apply_convergence").disabled
        assert open_page("review", study).text_input("reviewer").value == "visitor"
