SMALL = ["--set=scan.diameter_um=2000", "--set=simulator.specimen.abnormal_share=0.05"]


def test_every_command(reader):
    outcomes = reader.follow("docs/feulgen.md", add={"scan": SMALL})
    assert "#" in outcomes["dna F1"].out
    assert "dna_index" in outcomes["cells F1 --flagged"].out
