def test_every_command(reader, tiny_options):
    fit = [
        "--set=simulator.specimen.abnormal_share=0.1",
        "--set=simulator.specimen.leukocyte_share=0.2",
    ]
    outcomes = reader.follow("docs/feulgen.md", add={"scan": [*tiny_options, *fit]})
    assert "#" in outcomes["dna F1"].out
    assert "dna_index" in outcomes["cells F1 --flagged"].out
