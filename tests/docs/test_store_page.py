import re
import sqlite3
from contextlib import closing
from pathlib import Path

from PIL import Image

from scanner.store.database import FORMAT_VERSION
from tests.lab.drawing import field

PAGE = "docs/store.md"


def test_every_command_query_and_table(reader, tmp_path, monkeypatch):
    Path("desk").mkdir()
    monkeypatch.chdir("desk")
    Image.fromarray(field()).save("1.jpg")
    for barcode in ("0042", "0043"):
        reader.run("analyze", "1.jpg", "--slide", barcode, "--um-per-px", 0.55)
    reader.follow(PAGE)

    text = (Path(__file__).parents[2] / PAGE).read_text(encoding="utf-8")
    assert f"The format version is {FORMAT_VERSION}," in text
    with closing(sqlite3.connect(tmp_path / "restored/papscan.db")) as db:
        db.execute("UPDATE cells SET kind = 'epithelial'")
        assert [len(db.execute(sql).fetchall()) for sql in reader.blocks(PAGE, "sql")] == [10, 2]
        tables = {name for (name,) in db.execute("SELECT tbl_name FROM sqlite_schema")}
    assert tables - set(re.findall(r"`(\w+)`", text)) == {"sqlite_sequence"}
