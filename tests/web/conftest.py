"""A small lab: a simulated slide, two slides of one patient, and someone in each role."""

import shutil
import threading
from contextlib import ExitStack, contextmanager
from datetime import date

import pytest
from argon2 import PasswordHasher
from fastapi.testclient import TestClient
from sqlalchemy import update

from scanner.store.accounts import Account, Lab, put_account, put_lab
from scanner.store.cases import Case, save_case
from scanner.store.database import Store
from scanner.store.schema.results import summaries
from scanner.store.terms import Role
from scanner.store.tiles import current_tiles
from scanner.web.address import Address
from scanner.web.app import create_app
from scanner.web.serving import open_server
from scanner.workflows.importing import analyze_images
from scanner.workflows.scanning import scan_slide

PASSWORD = "correct horse battery"
STAFF = {
    "tess": Role.TECHNICIAN,
    "pat": Role.PATHOLOGIST,
    "paul": Role.PATHOLOGIST,
    "adam": Role.ADMIN,
}


class Person:
    """Someone's browser. A call must answer with `status`, or else with success."""

    password = PASSWORD

    def __init__(self, app, username=None, url="http://localhost", **options):
        self.http = TestClient(app, f"{url}/api", headers={"X-Papscan": "1"}, **options)
        if username:
            self.post("/sign-in", username=username, password=PASSWORD)

    def get(self, path, status=None, **query):
        return self._checked(self.http.get(path, params=query), status)

    def post(self, path, status=None, **body):
        return self._checked(self.http.post(path, json=body), status)

    def put(self, path, status=None, **body):
        return self._checked(self.http.put(path, json=body), status)

    def sign(self, slide_id, category, examined=("gallery",), status=None, seen=None, **finding):
        seen = seen or self.get(f"/slides/{slide_id}")
        return self.post(
            f"/slides/{slide_id}/reports",
            status,
            finding={"adequacy": "satisfactory", "category": category, "examined": examined}
            | finding,
            case=seen["case"],
            run=seen["result"] and seen["result"]["run"],
            version=len(seen["reports"]),
        )

    @staticmethod
    def _checked(answer, status):
        assert answer.status_code == status if status else answer.is_success, answer.text
        is_json = answer.headers.get("content-type") == "application/json" and answer.content
        return answer.json() if is_json else answer.content


@pytest.fixture(scope="session")
def profile(tiny_profile):
    return tiny_profile("simulator.specimen.abnormal_share=0.1")


@pytest.fixture(scope="session")
def furnished(tmp_path_factory, profile):
    """Slide 1, SIM, is simulated. Slides 2 and 3 are one patient's: P1 complete, P2 scant."""
    folder = tmp_path_factory.mktemp("furnished")
    with pytest.MonkeyPatch.context() as patch, Store(folder) as store:
        patch.setenv("PAPSCAN_HOME", str(tmp_path_factory.mktemp("home")))
        scan = scan_slide(store, profile, "SIM").scan
        fields = [folder / tile.path for tile in current_tiles(store, scan)]
        patient = Case("G-1", "007", "Zoë Müller", date(1980, 2, 1), "HPV positive")
        for barcode, files, status in ("P1", fields[3:6], "complete"), ("P2", fields[4:5], "scant"):
            run = analyze_images(store, files, barcode, 0.55).run
            save_case(store, barcode, patient, "tess")
            with store.write() as db:  # 5,000 cells would take too long to make
                db.execute(update(summaries).where(summaries.c.run_id == run).values(status=status))
        quick_hash = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1).hash(PASSWORD)
        with store.write() as db:
            put_lab(db, Lab("Riverside Cytology", "12 Mill Lane"))
            for name, role in STAFF.items():
                put_account(db, Account(name, f"Dr {name.title()}", {role}, True, quick_hash))
    return folder


@pytest.fixture
def store(furnished, tmp_path):
    with Store(shutil.copytree(furnished, tmp_path / "store")) as opened:
        yield opened


@pytest.fixture
def person():
    return Person


@pytest.fixture
def app(store, profile):
    workstation = create_app(store, Address(), profile)
    yield workstation
    workstation.state.workstation.desk.close()


@pytest.fixture
def pat(app):
    return Person(app, "pat")


@pytest.fixture
def paul(app):
    return Person(app, "paul")


@pytest.fixture
def tess(app):
    return Person(app, "tess")


@pytest.fixture
def adam(app):
    return Person(app, "adam")


@pytest.fixture
def serve():
    """Start a real server on a free loopback port, for the length of the test."""

    @contextmanager
    def running(store, profile, address):
        with open_server(store, address, profile) as server:
            thread = threading.Thread(target=server.run)
            thread.start()
            try:
                yield server
            finally:
                server.stop()
                thread.join()

    with ExitStack() as stack:
        yield lambda store, profile=None, **options: stack.enter_context(
            running(store, profile, Address(port=0, **options))
        )
