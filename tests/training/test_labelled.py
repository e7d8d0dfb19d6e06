import cv2
import numpy as np
import pytest

from scanner.errors import InputError
from scanner.profile.analysis import AnalysisSettings
from scanner.screening.recipe import Recipe
from scanner.training.datasets import Coverage, Label
from scanner.training.labelled import fields_in_table

HEADER = "image,x,y,label,slide\n"


@pytest.fixture
def read(tmp_path):
    for name in ("one/a.png", "one/b.png", "two/b.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(tmp_path / name), np.full((60, 80), 200, np.uint8))
    (tmp_path / "broken.png").write_text("not an image")
    recipe = Recipe.load(AnalysisSettings(second_look=False))

    def read_table(text, um_per_px=0.5, partial=False):
        (tmp_path / "points.csv").write_text(text, encoding="utf-8")
        return fields_in_table(tmp_path, um_per_px, partial, recipe)

    return read_table


def test_a_table_as_a_spreadsheet_saves_it(read):
    a, b = read(
        "\ufeffFile;X;Y;Class;Barcode;Patient\r\nA.PNG;10,5;20;Asc-Us;007;p\r\n"
        "a.png;1;2;NILM;007;p\r\n\r\ntwo\\b.png;;;normal;8;p\r\na.png;3;4;Debris;;\r\n",
        partial=True,
    )
    assert a.points_px.tolist() == [[10.5, 20], [1, 2], [3, 4]]
    assert a.labels.tolist() == [Label.ABNORMAL, Label.NORMAL, Label.OTHER]
    assert (a.slide, a.group, a.coverage) == ("007", "p", Coverage.SOME)
    assert (b.path.parent.name, len(b.labels), b.coverage) == ("two", 0, Coverage.ALL_ABNORMAL)


def test_without_a_slide_column_each_folder_is_a_slide(read):
    fields = read("image,x,y,label\na.png,1,1,1\none/b.png,1,1,0\ntwo/b.png,1,1,0\n")
    assert [field.group for field in fields] == ["one", "one", "two"]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("", "has no rows"),
        ("c.png,1,1,normal,s", "row 2: there is no image c.png"),
        ("b.png,1,1,normal,s", "2 images are named b.png"),
        ("broken.png,1,1,normal,s", "broken.png cannot be"),
        ("a.png,1,61,normal,s", "outside a.png, which is 80 x 60"),
        ("a.png,,,HSIL,s", "x is empty"),
        ("a.png,1,1,unsure,s", "'unsure' is not a known label"),
        ("a.png,1,1,-1,s", "'-1' is not a known label"),
        ("a.png,1,1,normal,s\na.png,2,2,normal,t", "row 3: a.png has the slide 't' here"),
    ],
)
def test_a_mistake_is_named(read, rows, said):
    with pytest.raises(InputError, match=said):
        read(HEADER + rows)


@pytest.mark.parametrize(("um_per_px", "said"), [(None, "pixel size"), (3, "too coarse")])
def test_the_pixel_size_is_never_guessed(read, um_per_px, said):
    with pytest.raises(InputError, match=said):
        read(HEADER + "a.png,1,1,normal,s", um_per_px)
