from pathlib import Path

from scanner import api


def test_the_examples_run(reader, drawn_fields):
    names = {}
    exec("\n".join(reader.blocks("docs/python.md", "python")), names)
    assert names["cell"].kind == "epithelial"
    assert names["most_urgent"].slide in ("A1", "B2")
    assert Path("B2.pdf").read_bytes().startswith(b"%PDF")


def test_the_page_names_the_whole_api():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    assert [name for name in api.__all__ if name not in page and name != "Status"] == []
