"""Who gets in, and to what."""

import re
import ssl
import time
from pathlib import Path

import httpx2
import pytest
import trustme

import scanner.web
from scanner.errors import InputError
from scanner.store.database import Store
from scanner.web.address import Address
from scanner.web.app import create_app
from scanner.web.serving import open_server

OPEN = {"/api/sign-in", "/api/link", "/api/password", "/api/set-up"}
WHO_MAY = {
    "me me/password sign-off": {"tess", "pat", "adam"},
    "accounts accounts/link lab audit-log": {"adam"},
    "slides slides/search slides/look-up cases scans/1/fields tiles/1/thumbnail": {"tess", "pat"},
    "cases/import scans/1/reassign scans/1/void instrument instrument/frame instrument/jog "
    "instrument/spot instrument/calibrate instrument/scan instrument/stop": {"tess"},
    "worklist slides/1 slides/1/gallery slides/1/cells/1 slides/1/dna slides/1/reports "
    "slides/1/hold slides/1/report.pdf slides/1/export/1 cells cells.csv cells/1/explanation "
    "verdicts places/1/verdicts scans/1/view scans/1/view/1/1/1 scans/1/outlines tiles/1/picture "
    "instrument/go-to": {"pat"},
}
STATIC = Path(scanner.web.__file__).with_name("static")


def calls(app, number="1"):
    return [
        (method, re.sub(r"\{\w+\}", number, path))
        for path, methods in app.openapi()["paths"].items()
        for method in methods
        if path not in OPEN
    ]


def test_every_route_as_a_stranger_and_in_each_role(store, person):
    app = create_app(store, Address())
    expected = {f"/api/{path}": who for paths, who in WHO_MAY.items() for path in paths.split()}
    assert {path for _, path in calls(app)} == set(expected)
    for name in (None, "tess", "pat", "adam"):
        http = person(app, name).http
        for method, path in sorted(calls(app), key=lambda call: "sign-off" in call[1]):
            status = http.request(method, f"http://localhost{path}", json=None).status_code
            if name in expected[path]:
                assert status < 500, (name, path)
                assert status not in (401, 403), (name, path)
            else:
                assert status == (403 if name else 401), (name, path)


def test_a_stranger_gets_only_the_sign_in_page(app, person):
    http = person(app, follow_redirects=False).http
    files = [f"/{file.relative_to(STATIC).as_posix()}" for file in STATIC.rglob("*.*")]
    others = ["/leaflet/leaflet.css", "/api/openapi.json", "/docs", "/open/%2e%2e/app/main.js"]
    given = {path for path in files + others if http.get(f"http://localhost{path}").is_success}
    assert given == {path for path in files if path.startswith("/open/")}
    assert http.get("http://localhost/").headers["location"] == "/sign-in"


def test_every_call_is_documented_and_an_unknown_id_is_explained(app, pat):
    assert all(
        "description" in call for path in app.openapi()["paths"].values() for call in path.values()
    )
    for method, path in calls(app, "999999"):
        if method == "get" and "999999" in path and "fields" not in path:
            answer = pat.http.get(f"http://localhost{path}")
            assert answer.status_code in (404, 422) or answer.json() == [], path


def test_the_first_account_needs_the_link_which_works_once(tmp_path, serve, person):
    with Store(tmp_path) as empty:
        server = serve(empty)
        token = server.first_link().partition("#")[2]
        first = person(server.uvicorn.config.app)
        first.get("/slides", 401)
        form = {"username": "Ada", "full_name": "Ada O", "roles": [], "lab_name": "Lab"}
        first.post("/set-up", 403, token="guess", password=first.password, **form)
        assert "12" in first.post("/set-up", 400, token=token, password="short", **form)["cause"]
        first.post("/set-up", token=token, password=first.password, **form)
        assert first.get("/me")["roles"] == ["admin"]
        first.post("/set-up", 403, token=token, password=first.password, **form)
        assert server.first_link() is None
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("papscan.db*"))
    assert b"$argon2id$" in stored
    assert first.password.encode() not in stored


def test_forged_requests_change_nothing(pat):
    verdict = {"cell": 1, "verdict": "benign"}
    foreign = {"Origin": "https://elsewhere.example"}
    assert pat.http.post("/verdicts", json=verdict, headers=foreign).status_code == 403
    assert pat.http.get("/slides", headers={"Host": "elsewhere.example"}).status_code == 400
    assert pat.http.get("/slides", headers={"Host": "[::1]:8080"}).status_code != 400
    del pat.http.headers["X-Papscan"]
    pat.post("/verdicts", 403, **verdict)
    assert pat.get("/slides/1/gallery", show="judged") == []


def test_guessing_locks_out_the_guesser_alone_and_is_logged(app, person, adam):
    guesser = person(app, client=("192.0.2.1", 1))
    for _ in range(5):
        guesser.post("/sign-in", 403, username="pat", password="wrong")
    guesser.post("/sign-in", 429, username="PAT", password=guesser.password)
    assert person(app, "pat").get("/me")["username"] == "pat"
    entries = adam.post("/audit-log", search="wrong password")
    assert [(e["person"], e["details"]["client"]) for e in entries] == [("pat", "192.0.2.1")] * 5


def test_a_copied_cookie_dies_with_its_session(app, person, pat):
    thief = person(app, cookies=dict(pat.http.cookies))
    thief.get("/me")
    pat.post("/sign-off")
    thief.get("/me", 401)


def test_polling_keeps_no_session_alive(pat, paul, monkeypatch):
    start_s = time.time()
    pat.http.headers["X-Unattended"] = "1"
    for minutes, status in (20, 200), (40, 401):
        monkeypatch.setattr(time, "time", lambda minutes=minutes: start_s + 60 * minutes)
        pat.get("/me", status)
        paul.get("/me")


def test_changes_to_an_account_take_hold_at_once(app, person, adam, pat, paul):
    adam.put("/accounts", username="pat", full_name="Pat", roles=["technician"])
    pat.post("/worklist", 403)
    adam.put("/accounts", username="pat", full_name="Pat", roles=["technician"], active=False)
    pat.get("/me", 401)
    pat.post("/sign-in", 403, username="pat", password=pat.password)

    token = adam.post("/accounts/link", username="paul")["link"].partition("#")[2]
    person(app).post("/password", token=token, password="quite another phrase")
    paul.get("/me", 401)
    paul.post("/sign-in", username="paul", password="quite another phrase")

    refusal = adam.put("/accounts", 400, username="adam", full_name="Adam", roles=["technician"])
    assert "no administrator" in refusal["cause"]


def test_the_log_names_who_looked_but_no_patient(adam, pat):
    pat.get("/slides/2")
    pat.sign(2, "LSIL")
    log = adam.post("/audit-log")
    seen = {(entry["person"], entry["action"], entry["barcode"]) for entry in log}
    assert {("pat", "view slide", "P1"), ("pat", "sign out", "P1")} <= seen
    assert not re.search("Müller|1980|LSIL", str(log))


def test_an_oversized_request_is_refused(app, person):
    person(app).post("/sign-in", 413, username="x" * 30_000, password="")


@pytest.mark.parametrize(
    "options",
    [
        {"host": "0.0.0.0"},
        {"host": "0.0.0.0", "public_url": "https://lab.example"},
        {"host": "0.0.0.0", "certificate": Path("lab.pem")},
        {"proxy": "127.0.0.1", "public_url": "http://lab.example"},
        {"proxy": "*", "public_url": "https://lab.example"},
    ],
)
def test_no_network_is_served_without_tls_and_a_name(options):
    with pytest.raises(InputError):
        Address(**options)


def test_behind_a_proxy_nobody_else_may_connect(store, person):
    url = "https://lab.example"
    app = create_app(store, Address("0.0.0.0", public_url=url, proxy="192.0.2.7"))
    person(app, url=url, client=("192.0.2.8", 1)).get("/slides", 403)
    assert len(person(app, "pat", url, client=("192.0.2.7", 1)).get("/slides")) == 3


def test_tls(store, serve, person, tmp_path):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "pem")
    url = serve(store, certificate=tmp_path / "pem").url
    with httpx2.Client(verify=trust, headers={"X-Papscan": "1"}, timeout=60) as http:
        answer = http.post(
            f"{url}/api/sign-in", json={"username": "pat", "password": person.password}
        )
    assert {"secure", "httponly", "samesite=strict"} <= set(
        answer.headers["set-cookie"].lower().split("; ")
    )


def test_a_taken_port_and_a_bad_certificate_are_explained(store, serve, tmp_path):
    taken = Address(port=serve(store).listener.getsockname()[1])
    with pytest.raises(InputError, match="--port"), open_server(store, taken):
        pass
    with pytest.raises(InputError, match="PEM"):
        serve(store, certificate=tmp_path / "missing.pem")
