import contextlib
import importlib
import pkgutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from scanner.errors import InputError, StoreError
from scanner.store import schema
from scanner.store.database import DATABASE_NAME, FORMAT_VERSION, Store
from scanner.store.scans import BarcodeInUseError, create_scan
from scanner.store.schema.base import metadata
from scanner.store.schema.glass import slides
from scanner.store.slides import get_slide, list_slides
from scanner.tiles import Site

PLAN = [Site(1, 0, 0)]


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "lab café 100% #1?") as opened:
        yield opened


def test_the_migrations_build_the_schema(store):
    for module in pkgutil.iter_modules(schema.__path__):
        importlib.import_module(f"{schema.__name__}.{module.name}")
    with store.read() as db:
        context = MigrationContext.configure(db)
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == str(FORMAT_VERSION)


def test_reading_works_during_a_write_and_sees_only_what_is_committed(store):
    create_scan(store, "A", PLAN)
    with store.write() as db, Store(store.folder) as reader:
        db.execute(slides.update().values(barcode="B"))
        assert [result.slide for result in list_slides(reader)] == ["A"]
    assert [result.slide for result in list_slides(store)] == ["B"]


def test_two_programs_may_create_a_store_at_once(tmp_path):
    def add(barcode):
        with Store(tmp_path) as store:
            create_scan(store, barcode, PLAN)

    with ThreadPoolExecutor() as pool:
        list(pool.map(add, "ABC"))
    with Store(tmp_path) as store:
        assert len(list_slides(store)) == 3


def test_a_newer_store_is_refused_untouched(store):
    store.close()
    database = store.folder / DATABASE_NAME
    with contextlib.closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = ?", (str(FORMAT_VERSION + 1),))
    before = database.read_bytes()
    with pytest.raises(StoreError, match="newer papscan"):
        Store(store.folder)
    assert database.read_bytes() == before


def test_what_is_no_store_is_explained_and_left_alone(tmp_path):
    (tmp_path / DATABASE_NAME).write_text("minutes of the meeting\n" * 100)
    with pytest.raises(StoreError, match="not a database"):
        Store(tmp_path)
    with pytest.raises(StoreError, match="a folder you may write to"):
        Store(tmp_path / DATABASE_NAME)
    assert (tmp_path / DATABASE_NAME).read_text().startswith("minutes")


@pytest.mark.parametrize("barcode", ["007", "../../etc", "'; DROP TABLE scans; --", "涂片", "CON"])
def test_a_barcode_stays_text(store, barcode):
    create_scan(store, barcode + "\r\n", PLAN)
    assert get_slide(store, barcode).slide == barcode


@pytest.mark.parametrize("barcode", ["", "  ", "a\x1b[2Jb", "x" * 129])
def test_what_cannot_name_a_slide_is_refused(store, barcode):
    with pytest.raises(InputError, match="cannot name a slide"):
        create_scan(store, barcode, PLAN)


def test_a_name_in_use_takes_a_second_scan_only_as_a_rescan(store):
    first = create_scan(store, "é", PLAN)
    with pytest.raises(BarcodeInUseError):
        create_scan(store, "e\N{COMBINING ACUTE ACCENT}", PLAN)
    assert get_slide(store, "é").scan == first
    assert create_scan(store, "é", PLAN, rescan=True) == get_slide(store, "é").scan != first
