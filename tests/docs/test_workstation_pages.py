import socket

import trustme
import uvicorn
from fastapi.testclient import TestClient
from pypdf import PdfReader

from scanner.store.accounts import Account
from scanner.store.database import Store
from scanner.store.terms import Role
from scanner.workflows.accounts import open_account


def test_reviewing(reader, tiny_options):
    reader.follow("docs/reviewing.md", add={"scan": tiny_options})
    assert "Not signed out" in PdfReader("A1.pdf").pages[0].extract_text()
    assert "exists already" in reader.run("report", "A1").err


def test_serving(reader, monkeypatch):
    """Each server gets as far as its application, on a loopback port whatever the page says."""
    statuses, listen = [], socket.create_server

    def ask_as_a_stranger(server, sockets):
        client = TestClient(server.config.app, "http://localhost", client=("127.0.0.1", 1))
        statuses.append(client.get("/api/slides").status_code)

    monkeypatch.setattr(uvicorn.Server, "run", ask_as_a_stranger)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: listen(("127.0.0.1", 0)))
    certificate = trustme.CA().issue_cert("papscan.lab.example")
    certificate.cert_chain_pems[0].write_to_path("lab.pem")
    certificate.private_key_pem.write_to_path("lab.key")
    with Store() as store:
        open_account(store, Account("ada", "Ada", {Role.ADMIN}), "test")

    outcomes = reader.follow("docs/serving.md")
    assert statuses == [401] * 4
    assert all("/sign-in#" in outcome.err for outcome in outcomes.values())
    assert "without TLS" in reader.run("serve", "--host", "0.0.0.0").err
