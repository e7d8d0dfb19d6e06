def test_every_command(reader, tiny_options):
    tiny = [*tiny_options, "--set=analysis.second_look=false"]
    spot = ["--set=scan.diameter_um=1500", "--set=simulator.specimen.diameter_um=1400"]
    outcomes = reader.follow(
        "docs/scanning.md",
        add={"calibrate": tiny + spot, "": tiny},
        typed={"setup": "\n" * 4, "scan --batch": "B-7\ndone\n"},
    )
    assert "um per pixel" in outcomes["calibrate"].out
    assert "The joystick is free" in outcomes["goto A-123 1"].err
    assert "Slides scanned: 1." in outcomes["scan --batch"].err
    assert "9 of 9 tiles" in outcomes["scan A-123 --rescan"].err
