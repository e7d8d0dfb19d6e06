"""Bad replies, bad ports and pulled cables, for every dialect."""

import itertools
import os
import select
import threading
from contextlib import ExitStack, closing

import pytest
import serial

from drivers import serial_link
from drivers.errors import DeviceError
from drivers.registry import open_controller
from drivers.settings import StageSettings
from drivers.stage import GuardedStage
from drivers.stages.serial_controller import SerialController
from simulators.controllers import protocol_sim
from simulators.controllers.server import ControllerServer
from tests.drivers.rigs import DIALECTS, peer_for, stage_settings
from tests.drivers.test_guarded_stage import Clock

TIMINGS = [*((dialect, "at-once") for dialect in DIALECTS), ("prior", "at-end")]
TIMED_MODULES = (
    "drivers.serial_link",
    "drivers.stage",
    "drivers.stages.prior",
    "drivers.stages.grbl",
    "simulators.mechanics",
    "simulators.controllers.base",
    "simulators.controllers.protocol_sim",
)


@pytest.fixture
def clock(monkeypatch):
    """The real time-outs, with no real waiting."""
    clock = Clock()
    for module in TIMED_MODULES:
        monkeypatch.setattr(f"{module}.time", clock)
    monkeypatch.setattr(serial.Timeout, "TIME", staticmethod(clock.perf_counter))
    monkeypatch.setattr(protocol_sim, "_PAUSE_S", serial_link.READ_S)
    return clock


@pytest.fixture
def real_rig(rig, clock):
    usual_s = StageSettings(driver="").reply_timeout_s
    return lambda *which, **settings: rig(*which, reply_timeout_s=usual_s, **settings)


@pytest.mark.parametrize(("dialect", "timing"), TIMINGS)
@pytest.mark.parametrize("fault", ["lose", "delay", "garble"])
@pytest.mark.parametrize("step_s", [0, 0.005])
def test_no_bad_reply_is_read_as_a_position(real_rig, dialect, timing, fault, step_s):
    for reply in range(1, 15):
        motion = {"fault": fault, "fault_at_reply": reply, "prior_reply": timing, "step_s": step_s}
        bench = real_rig(dialect, peer_for(dialect, **motion))
        for target in [(1234, 5678, 15), (-4321, 765, -25)]:
            assert bench.stage.move_to(*target) == target == bench.truth()
            assert bench.stage.position() == target
            assert bench.stage.move_to(z_um=33) == (*target[:2], 33)
        assert bench.peer._replies_since_fault >= reply


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_move_that_never_reached_the_controller_is_sent_again(real_rig, dialect):
    bench = real_rig(dialect)
    obey, lost = bench.peer._obey, []
    bench.peer._obey = lambda line: obey(line) if lost or "7" not in line else lost.append(line)
    assert bench.stage.move_to(700, 700) == (700, 700, 0) == bench.truth()
    assert lost


@pytest.mark.parametrize(("dialect", "timing"), TIMINGS)
def test_a_slow_long_move_is_waited_for(real_rig, clock, dialect, timing, monkeypatch):
    monkeypatch.setattr(SerialController, "poll_s", 0.05)
    bench = real_rig(dialect, peer_for(dialect, step_s=2, prior_reply=timing))
    assert bench.stage.move_to(40_000, 0) == (40_000, 0, 0) == bench.truth()
    assert clock.now > 12


@pytest.mark.parametrize(("dialect", "timing"), TIMINGS)
@pytest.mark.parametrize(("fault", "told"), [("unplug", "disconnected"), ("mute", "not answer")])
def test_a_cable_pulled_in_a_long_move_is_told_soon(real_rig, clock, dialect, timing, fault, told):
    bench = real_rig(dialect, peer_for(dialect, step_s=5, fault=fault, prior_reply=timing))
    with pytest.raises(DeviceError, match=f"on sim://.*{told}"):
        bench.stage.move_to(50_000, 0)
    bench.stage.close()
    assert clock.now < 9


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_silent_port_is_told_soon(real_rig, clock, dialect):
    peer = peer_for(dialect)
    peer.transmit = bytes
    with pytest.raises(DeviceError, match=r"on sim://\w+ does not answer.*stage\.baud"):
        real_rig(dialect, peer)
    assert clock.now < 6


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("chatter", [b"\xfe", b"R\r", b"12.5 kg\r\n", b"\r\n"])
def test_a_port_that_never_stops_talking_is_given_up(real_rig, clock, dialect, chatter):
    peer = peer_for(dialect)
    peer.transmit = lambda: clock.sleep(0.01) or chatter
    with pytest.raises(DeviceError, match="on sim://"):
        real_rig(dialect, peer)
    assert clock.now < 9


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_wrong_baud_rate_is_named(real_rig, clock, dialect):
    with pytest.raises(DeviceError, match=r"on sim://.*19200 baud"):
        real_rig(dialect, baud=19200)
    assert clock.now < 6


@pytest.mark.parametrize(("driver", "actual"), list(itertools.permutations(DIALECTS, 2)))
def test_the_wrong_controller_is_refused_unmoved(real_rig, clock, driver, actual):
    peer = peer_for(actual)
    with pytest.raises(DeviceError, match=r"on sim://.*stage\.driver"):
        real_rig(driver, peer, baud=peer.baud)
    assert peer.mechanics.true_position() == (0, 0, 0)
    assert clock.now < 6


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_missing_or_unnamed_port_is_named(dialect, tmp_path):
    for port in (str(tmp_path / "ttyUSB7"), "nonsense://7"):
        with pytest.raises(DeviceError, match=r"7 cannot be opened.*papscan doctor"):
            open_controller(stage_settings(dialect, port=port))
    with pytest.raises(DeviceError, match=r"Set stage\.port"):
        open_controller(stage_settings(dialect))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_threads_share_a_port_without_crossing_replies(rig, dialect):
    bench = rig(dialect)
    bench.stage.move_to(11, 22, 3)
    bench.sent.clear()
    bench.stage.position()
    once, seen = bytes(bench.sent), []

    def watch():
        seen.extend(bench.stage.position() for _ in range(100))

    threads = [threading.Thread(target=watch) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == [(11, 22, 3)] * 300
    assert bench.sent == once * 301


def running(stack, work):
    stop = threading.Event()
    thread = threading.Thread(target=work, args=[stop])
    thread.start()
    stack.callback(thread.join)
    stack.callback(stop.set)


def serve_on_pty(stack, peer):
    ours, theirs = pytest.importorskip("pty").openpty()
    stack.callback(os.close, ours)
    stack.callback(os.close, theirs)

    def relay(stop):
        while not stop.is_set():
            if select.select([ours], [], [], 0.005)[0]:
                peer.receive(os.read(ours, 1024))
            os.write(ours, peer.transmit())

    running(stack, relay)
    return os.ttyname(theirs)


def serve_on_socket(stack, peer):
    server = ControllerServer(peer)
    running(stack, server.serve)
    return server.url


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("serve", [serve_on_pty, serve_on_socket])
def test_the_systems_own_ports_work(stack, dialect, serve):
    peer = peer_for(dialect, step_s=0.01)
    settings = stage_settings(dialect, port=serve(stack, peer), reply_timeout_s=1)
    with closing(GuardedStage(open_controller(settings), settings)) as stage:
        assert stage.simulated
        assert stage.move_to(1500, -2500, 7) == (1500, -2500, 7) == peer.mechanics.true_position()


def test_a_busy_port_is_named(stack):
    port = serve_on_pty(stack, peer_for("prior"))
    with serial.Serial(port, exclusive=True), pytest.raises(DeviceError, match=f"{port} is in use"):
        open_controller(stage_settings("prior", port=port))


def test_a_terminal_that_vanishes_is_named():
    with ExitStack() as cable:
        port = serve_on_pty(cable, peer_for("asi"))
        controller = open_controller(stage_settings("asi", port=port, reply_timeout_s=1))
    with closing(controller), pytest.raises(DeviceError, match=f"{port} was disconnected"):
        controller.position()
