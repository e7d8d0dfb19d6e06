"""The simulated controllers, as clients that we did not write use them."""

import pytest
import serial

from simulators.controllers.protocol_sim import plugged_in
from tests.drivers.rigs import DIALECTS, peer_for

# What Micro-Manager's adapters send, and what they need to hear.
CONVERSATIONS = {
    "prior": {
        "COMP 0": "0",
        "SCS": "100",
        "RES,s": "1",
        "RES,Z": "0.1",
        "G,1000,2000": "R",
        "$": "0",
        "PX": "1000",
        "U,125": "R",
        "D,25": "R",
        "PZ": "100",
        "": "1000,2000,100",
        "GR;-60000:0": "R",
        "LMT": "02",
        "=": "2",
        "K": "R",
        "SIS": "R",
        "P": "0,0,100",
        "XLIMIT": "E,5",
        "G,a,b": "E,4",
    },
    "tango": {
        "": "",
        "!moa 1 0": "@@@-.",
        "!autostatus 0": "",
        "?det": "48",
        "?pitch x": "1",
        "!dim x 9": "",
        "?pos x": "1.0000",
        "!dim 1 1": "",
        "!moa 1000 2000": "",
        "?statusaxis": "@@@-.-",
        "?pos": "1000.0000 2000.0000 0.0000",
        "a x": "",
        "!nonsense": "",
        "?err": "4",
        "!cal": "",
        "?calst z": "1",
    },
    "asi": {
        "/": "N",
        "UM X=-10000 Y=10000": ":A",
        "WT X?": ":X=0 A",
        "S X=10000.000000 Y=10000.000000": ":A",
        "S X?": ":A X=7.5",
        "VE X=0": ":A",
        "UL F?": ":N-1",
        "M X=10000.000000 Y=20000.000000": ":A",
        "W Y X": ":A 10000 20000",
        "W F": ":N-2",
        "HALT": ":A",
        "! X Y": ":A",
        "RDSTAT Y": ":A 74",
    },
    "grbl": {
        "G0 X1": "error:9",
        "$X": "[MSG:Caution: Unlocked] ok",
        "G21 G90\r": "ok ok",
        "G1 X1": "error:22",
        "$J=G91 X1.5 F100": "ok",
        "?": "<Idle|MPos:1.500,0.000,0.000|FS:0,0|WCO:0.000,0.000,0.000> ok",
        "M3": "error:20",
        "G0 X99": "ok ALARM:1 [MSG:Reset to continue]",
    },
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_known_conversation(dialect):
    peer = peer_for(dialect)
    peer.connected()
    peer.transmit()
    for command, reply in CONVERSATIONS[dialect].items():
        peer.receive(command.encode() + (b"\n" if dialect == "grbl" else b"\r"))
        assert " ".join(peer.transmit().decode().split()) == reply, command


@pytest.mark.parametrize(("timing", "early"), [("at-once", b"R\r1\r"), ("at-end", b"1\r")])
def test_prior_has_both_reply_timings(timing, early):
    peer = peer_for("prior", prior_reply=timing, step_s=100)
    peer.receive(b"GX,1000\r$\r")
    assert peer.transmit() == early
    peer.mechanics.stop()
    assert (early + peer.transmit()).count(b"R") == 1


def test_asi_halts_with_its_error_and_grbl_alarms_if_reset_in_motion():
    asi, grbl = peer_for("asi", step_s=100), peer_for("grbl", step_s=100)
    asi.receive(b"M X=9000\r\\\r")
    grbl.receive(b"G0 X9\n\x18")
    assert asi.transmit() == b":A \r\n:N-21\r\n"
    assert b"ALARM:3" in grbl.transmit()


@pytest.fixture
def url_of(stack, monkeypatch):
    monkeypatch.setattr(serial, "Serial", lambda port, **how: serial.serial_for_url(port, **how))
    return lambda peer: stack.enter_context(plugged_in(peer))


def test_the_microscope_package_drives_the_asi(require, url_of):
    peer = peer_for("asi")
    client = require("microscope.controllers.asi").ASIMS2000(url_of(peer), timeout=0.02, lights=[])
    stage = client.devices["stage"]
    stage.move_to({"Y": 20_000, "Z": 125})
    stage.axes["Y"].move_by(-5000)
    assert stage.position == {"X": 0, "Y": 15_000, "Z": 125}
    assert peer.mechanics.true_position() == (0, 1500, 12.5)
    assert stage.get_setting("Run Speed X") == pytest.approx(0.67 * 7.5)
    assert stage.axes["Y"].find_limits() == (0, 750_000)


def test_the_microscope_package_recognises_the_prior(require, url_of):
    client = require("microscope.controllers.prior").ProScanIII(url_of(peer_for("prior")))
    assert client.devices == {}
