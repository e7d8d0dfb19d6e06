import re
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
PAGES = sorted(path.relative_to(ROOT) for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])


def test_every_command(reader, tiny_options, drawn_fields):
    outcomes = reader.follow(
        "README.md",
        add={"scan": tiny_options},
        # The workstation's own page starts it for real.
        instead={"serve": lambda words: reader.run(*words, "--help")},
    )
    assert "B2" in outcomes["slides"].out
    assert len(outcomes["cells B2 --top 10"].out.splitlines()) == 11
    with Image.open("B2.png") as picture:
        assert picture.width > 1000


@pytest.mark.parametrize("page", PAGES[1:], ids=str)
def test_each_page_is_listed_and_its_commands_have_a_test(reader, page):
    assert f"({page.as_posix()})" in (ROOT / "README.md").read_text(encoding="utf-8")
    tests = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/docs/*.py"))
    assert not reader.commands(page) or f'"{page.as_posix()}"' in tests


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_somewhere(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
