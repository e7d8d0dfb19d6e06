"""The traps of each protocol."""

import re

import pytest

from drivers.errors import DeviceError
from tests.drivers.rigs import DIALECTS, answering, connect, peer_for


def lines(sent):
    return re.split("[\r\n]", sent.decode("latin-1"))[:-1]


@pytest.mark.parametrize(
    ("dialect", "command", "reply", "told"),
    [
        ("prior", "G", "E,8", "error 8: a value is out of range"),
        ("prior", "G", "E18", "error 18: its queue of moves is full"),
        ("prior", "G", "E,128", "error 128"),
        ("tango", "?err", "27", "error 27: the emergency stop is pressed"),
        ("tango", "?statusaxis", "@E@-.-", "an error on Y"),
        ("asi", "M", ":N-4", "error 4: a value is out of range"),
        ("grbl", "G21", "error:9", "error 9: an alarm has locked it"),
        ("grbl", "G4", "ALARM:2", "beyond its soft limits"),
        ("grbl", "G4", "Grbl 1.1h ['$' for help]", "restarted, and lost its position"),
    ],
)
def test_error_codes_become_sentences(rig, dialect, command, reply, told):
    bench = rig(dialect)
    answering(bench.peer, {command: reply})
    with pytest.raises(DeviceError, match=f"on sim://.*{told}"):
        bench.stage.move_to(100, 100)


UNCONFIRMED = {
    "prior": (["BLSH", "BLZH", "LMT", "H,1", "J", "ERROR", "RES,S,", "RES,Z,"], "E,5"),
    "tango": (["?dim", "?calst", "?backlash", "?readsw"], None),
    "asi": (["UM X?", "UM Y?", "UM Z", "B ", "J ", "RDSTAT"], ":N-1"),
    "grbl": (["$1="], "error:3"),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_firmware_may_lack_the_optional_commands(rig, dialect):
    commands, reply = UNCONFIRMED[dialect]
    peer = answering(peer_for(dialect), dict.fromkeys(commands, reply))
    bench = rig(dialect, peer, require_homing=True)
    bench.stage.home()
    home = bench.stage.position()
    inwards_um = 1000 if dialect == "prior" else -1000
    before = bench.truth()
    bench.stage.move_to(home.x_um + inwards_um, home.y_um + inwards_um)
    assert bench.truth().x_um - before.x_um == inwards_um


@pytest.mark.parametrize("dialect", DIALECTS)
def test_homing_gives_the_same_coordinates_after_a_power_cycle(rig, dialect):
    side = 1 if dialect in ("prior", "tango") else -1
    for shift_um in [(0, 0), (1234, -987)]:
        bench = rig(dialect, peer_for(dialect, origin_shift_um=shift_um), require_homing=True)
        bench.stage.home()
        bench.stage.move_to(side * 57_000, side * 37_500)
        assert bench.truth() == (0, 0, 0)


@pytest.mark.parametrize(
    ("dialect", "state", "meanwhile"),
    [
        ("prior", lambda peer: (peer.joystick, peer.values["BLSH"]), (False, "0,125")),
        ("tango", lambda peer: (peer.joystick, peer.values["backlash"]["z"]), (False, 0)),
        ("asi", lambda peer: (peer.joystick, peer.values["B"]["y"]), (False, 0)),
        ("grbl", lambda peer: peer.values[1], 255),
    ],
)
def test_the_joystick_and_the_controllers_own_habits_are_only_borrowed(dialect, state, meanwhile):
    peer = peer_for(dialect)
    before = state(peer)
    with connect(dialect, peer) as bench:
        bench.stage.move_to(1, 1)
        assert state(peer) == meanwhile != before
    assert state(peer) == before


@pytest.mark.parametrize(
    ("dialect", "replies"),
    [
        ("prior", {"RES,Z": "E,7", "P": "30, 40"}),
        ("prior", {"?": "PROSCAN INFORMATION\nEND", "RES,Z": "0"}),
        ("tango", {"?det": "81955", "?statusaxis": "@@--.-", "?pos": "30 40 0 0"}),
        ("asi", {"W Z": ":N-1", "UM": ":N-1"}),
    ],
)
def test_each_way_of_saying_that_there_is_no_focus_motor(rig, dialect, replies):
    stage = rig(dialect, answering(peer_for(dialect), replies)).stage
    assert stage.move_to(30, 40) == (30, 40, None)


def test_prior_is_sent_nothing_until_it_acknowledges(rig):
    peer = peer_for("prior", prior_reply="at-end", step_s=0.1)
    bench = rig("prior", peer, reply_timeout_s=10)
    bench.stage.move_to(1, 1)
    bench.sent.clear()
    bench.stage.move_to(1000, 2000, 12.5)
    assert lines(bench.sent) == ["G,1000,2000", "GZ,125", "$", "P"]


def test_prior_is_never_sent_the_commands_that_bite(rig):
    bench = rig("prior")
    bench.stage.home()
    bench.stage.move_to(5, 5, 5)
    bench.stage.stop()
    bench.stage.close()
    assert bench.peer.values["COMP"] == "0"
    assert not {"", "Z", "H", "K", "DATE", "SIZ"} & {*lines(bench.sent)}


@pytest.mark.parametrize("replies", [{}, {"RES,S,": "0", "RES,Z,": "0"}, {"RES,Z": "-0.5"}])
def test_prior_uses_the_resolution_that_it_reads_back(rig, replies):
    peer = answering(peer_for("prior"), replies)
    peer.um_per_unit = {"S": 0.04, "Z": 0.5}
    bench = rig("prior", peer)
    assert bench.stage.move_to(1000, 2000, 12.5) == pytest.approx((1000, 2000, 12.5))
    assert bench.truth() == pytest.approx((1000, 2000, 12.5))


@pytest.mark.parametrize(
    "replies", [{"RES,S": "0"}, {"LMT": "0F"}, {"?": "PROSCAN INFORMATION\nSTAGE = NONE\nEND"}]
)
def test_prior_with_no_stage_is_refused(rig, replies):
    with pytest.raises(DeviceError, match="no stage plugged in"):
        rig("prior", answering(peer_for("prior"), replies))


def test_an_optiscan_is_real_hardware_and_its_switches_are_hexadecimal(rig):
    replies = {"?": "OPTISCAN INFORMATION\nEND", "LMT": "10"}
    bench = rig("prior", answering(peer_for("prior", reach_um=(900, 900, 50)), replies))
    assert not bench.stage.simulated
    with pytest.raises(DeviceError, match=r"on the \+Z limit switch"):
        bench.stage.move_to(z_um=100)


def test_prior_may_acknowledge_a_stop_twice(rig):
    bench = rig("prior", answering(peer_for("prior"), {"I": "R\nR"}))
    bench.stage.stop()
    assert bench.stage.move_to(7, 8, 9) == (7, 8, 9)


def test_tango_is_cleared_silenced_and_put_in_micrometres(rig):
    peer = peer_for("tango")
    peer.receive(b"?half a li")
    bench = rig("tango", peer)
    bench.stage.move_to(1000, 2000, 12.5)
    assert bench.truth() == (1000, 2000, 12.5)
    assert not peer.autostatus


def test_tango_that_keeps_other_units_is_refused(rig):
    with pytest.raises(DeviceError, match="not micrometres"):
        rig("tango", answering(peer_for("tango"), {"!dim": None}))


def test_tango_remembers_that_it_is_homed_and_may_rest_on_any_ready_letter(rig):
    peer = peer_for("tango")
    rig("tango", peer, require_homing=True).stage.home()
    bench = rig("tango", answering(peer, {"?statusaxis": "JDA-.-"}), require_homing=True)
    assert bench.stage.move_to(500, 600)[:2] == (500, 600)


def test_tango_that_clamps_a_target_in_silence_is_caught(rig):
    bench = rig("tango", answering(peer_for("tango"), {"!moa": None}))
    with pytest.raises(DeviceError, match=r"stopped at X = 0\.0"):
        bench.stage.move_to(500, 600)


def test_asi_has_its_reversed_axis_put_right(rig):
    peer = peer_for("asi")
    assert peer.values["UM"]["x"] < 0
    bench = rig("asi", peer)
    bench.stage.move_to(1000, 2000, 12.5)
    assert "M X=10000.0 Y=20000.0 Z=125.0" in lines(bench.sent)
    assert bench.truth() == (1000, 2000, 12.5)
    with pytest.raises(DeviceError, match="keeps -10000 units per mm on X"):
        rig("asi", answering(peer_for("asi"), {"UM X=": ":A"}))


@pytest.mark.parametrize("report_mask", [0, 1])
def test_grbl_ignores_work_offsets_inches_and_relative_mode(rig, report_mask):
    peer = peer_for("grbl")
    peer.values |= {10: report_mask, 13: 1}
    peer.work_offset_um = {"x": 5000, "y": -3000, "z": 100}
    bench = rig("grbl", peer)
    peer.receive(b"G20 G91\n")
    for target in [(1000, 2000, 12), (-1000, 20, -5)]:
        assert bench.stage.move_to(*target) == target == bench.truth()
    assert b"\r" not in bench.sent


def test_grbl_may_miss_by_its_own_step(rig):
    peer = peer_for("grbl")
    peer.values |= {100: 80, 101: 80, 102: 250}
    bench = rig("grbl", peer)
    assert bench.stage.move_to(1006, 0, 14.1) == (1000, 0, 16) == bench.truth()


def test_grbl_that_would_home_z_is_not_homed(rig):
    peer = peer_for("grbl")
    peer.options = "V"
    bench = rig("grbl", peer, require_homing=True)
    with pytest.raises(DeviceError, match="Z is never homed"):
        bench.stage.home()
    assert b"$H" not in bench.sent
    assert bench.stage.needs_homing


def test_grbl_is_not_pestered_and_its_chatter_is_skipped(rig):
    bench = rig("grbl", peer_for("grbl", step_s=0.5))
    bench.stage.move_to(1, 0)
    say = bench.peer._say
    bench.peer._say = lambda *said: say("[MSG:Pgm End]", *said)
    bench.sent.clear()
    assert bench.stage.move_to(1026, 0) == (1026, 0, 0)
    assert bench.sent.count(b"?") <= 5


def test_grbl_that_is_idle_just_after_ok_is_waited_for(rig):
    bench = rig("grbl", peer_for("grbl", step_s=0.3), reply_timeout_s=1)
    status, early = bench.peer._status, [True]

    def idle_at_first():
        report = status()
        return (
            report.replace("Run", "Idle") if "Run" in report and early and early.pop() else report
        )

    bench.peer._status = idle_at_first
    assert bench.stage.move_to(1025, 0) == (1025, 0, 0) == bench.truth()
