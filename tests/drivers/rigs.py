"""A real driver on real pyserial, with a simulated controller at the other end."""

from contextlib import closing, contextmanager
from typing import NamedTuple

from drivers.registry import open_controller
from drivers.settings import StageSettings
from drivers.stage import GuardedStage
from simulators.controllers.catalogue import CONTROLLERS
from simulators.controllers.protocol_sim import plugged_in
from simulators.mechanics import Mechanics
from simulators.motion_settings import MotionSettings

DIALECTS = list(CONTROLLERS)
USUAL = {
    "x_range_um": (-120_000, 120_000),
    "y_range_um": (-80_000, 80_000),
    "z_range_um": (-200, 200),
    "require_homing": False,
    "settle_s": 0,
    "reply_timeout_s": 0.05,
}


class Rig(NamedTuple):
    stage: GuardedStage
    peer: object
    sent: bytearray

    def truth(self):
        return self.peer.mechanics.true_position()


def stage_settings(driver, **changes):
    return StageSettings(driver=driver, **USUAL | changes)


def peer_for(dialect, **motion):
    return CONTROLLERS[dialect](Mechanics(MotionSettings(**motion)))


@contextmanager
def connect(dialect, peer, **settings):
    sent, receive = bytearray(), peer.receive
    peer.receive = lambda data: (sent.extend(data), receive(data))
    with plugged_in(peer) as url:
        settings = stage_settings(dialect, port=url, **settings)
        with closing(GuardedStage(open_controller(settings), settings)) as stage:
            yield Rig(stage, peer, sent)


def answering(peer, replies):
    """Make a controller give other answers to some lines. None is silence."""
    obey = peer._obey

    def obey_otherwise(line):
        reply = next((said for start, said in replies.items() if line.startswith(start)), ...)
        if reply is ...:
            obey(line)
        elif reply is not None:
            peer._say(*reply.split("\n"))

    peer._obey = obey_otherwise
    return peer
