import os

import pytest

from scanner.files import write_durably


def test_a_failed_write_leaves_the_old_file_and_no_scraps(tmp_path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    file = tmp_path / "new folder" / "choices.json"
    write_durably(file, b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_durably(file, b"new")
    assert {each: each.read_bytes() for each in file.parent.iterdir()} == {file: b"old"}
