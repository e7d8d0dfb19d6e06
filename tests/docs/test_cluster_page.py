import shlex
import shutil
import subprocess
from pathlib import Path

from PIL import Image

from benchmarks.loopback import loopback_cluster
from scanner.classifiers.model import Model
from tests.lab.drawing import field

PAGE = "docs/cluster.md"
TLS = "--protocol tls --tls-ca-file ca.pem --tls-cert node.pem --tls-key node.key"


def test_every_command_with_the_page_s_certificates(reader, require, lacking, tmp_path):
    require("distributed")
    if not shutil.which("openssl"):
        lacking("openssl is not installed")
    script = "".join(reader.blocks(PAGE, "sh"))
    assert f"dask scheduler {TLS}" in script
    for line in script.splitlines():
        if line.startswith("openssl"):
            subprocess.run(shlex.split(line), check=True, capture_output=True)
    Image.fromarray(field()).save("1.jpg")
    reader.run("analyze", "1.jpg", "--slide", "0042", "--um-per-px", 0.55)
    Model({**Model.load().files, "notes.json": b"{}"}).save(Path("new-model"))

    with loopback_cluster(tmp_path, workers=1, options=TLS.split()) as cluster:

        def on_loopback(words):
            return reader.run(*(word.replace("tls://head:8786", cluster.address) for word in words))

        outcomes = reader.follow(PAGE, instead={"reanalyze --again --scheduler": on_loopback})
    assert len(outcomes) == 3
    for outcome in outcomes.values():
        assert outcome.status == 0, outcome.err
        assert "Slides screened again: 1;" in outcome.err
