"""IDS peak with one USB camera. Its classes bear the wheel's names; its errors, constants and
images are the wheel's own. It refuses calls that come in the wrong order."""

import sys
from collections import deque
from types import SimpleNamespace

import numpy as np
from ids_peak import ids_peak as real
from ids_peak_ipl import ids_peak_ipl

USB, NETWORK = "/opt/ids/cti/ids_u3vgentl.cti", "/opt/ids/cti/ids_gevgentl.cti"
FROM_THE_WHEEL = (
    "Exception",
    "TimeoutException",
    "DeviceAccessType_Control",
    "AcquisitionStopMode_Default",
    "DataStreamFlushMode_DiscardAll",
)
MOSAICS = {"BayerRG": "RGGB", "BayerGR": "GRBG", "BayerGB": "GBRG", "BayerBG": "BGGR"}


def install(monkeypatch, scene):
    device = Device(scene)
    module = SimpleNamespace(
        **{name: getattr(real, name) for name in FROM_THE_WHEEL},
        Library=device.library,
        DeviceManager=device.manager,
        EnvironmentInspector=device.environment,
    )
    images = SimpleNamespace(BufferToImage=lambda buffer: buffer.image())
    monkeypatch.setitem(sys.modules, "ids_peak.ids_peak", module)
    monkeypatch.setitem(sys.modules, "ids_peak.ids_peak_ipl_extension", images)
    return device


def require(condition, otherwise):
    if not condition:
        raise real.BadAccessException(otherwise)


class Library:
    users = 0

    def Initialize(self):
        self.users += 1

    def Close(self):
        self.users -= 1


class EnvironmentInspector:
    paths = (NETWORK, USB)

    def CollectCTIPaths(self):
        return self.paths


class DeviceManager:
    UpdatePolicy_DontScanEnvironmentForProducerLibraries = (
        real.DeviceManager.UpdatePolicy_DontScanEnvironmentForProducerLibraries
    )

    def __init__(self, device):
        self.device, self.producers, self.searched = device, set(), set()

    def Instance(self):
        return self

    def AddProducerLibrary(self, path):
        self.producers.add(path)

    def Update(self, policy=None):
        require(self.device.library.users, "The library is not initialized")
        confined = policy == self.UpdatePolicy_DontScanEnvironmentForProducerLibraries
        self.searched = self.producers if confined else {*self.device.environment.paths}

    def Devices(self):
        found = USB in self.searched and self.device.scene.plugged_in
        return [DeviceDescriptor(self.device, serial) for serial in self.device.serials if found]


class DeviceDescriptor:
    def __init__(self, device, serial):
        self.device, self.serial = device, serial

    def SerialNumber(self):
        return self.serial

    def ModelName(self):
        return "UI-3370CP"

    def IsOpenable(self, access):
        return not self.device.scene.in_use

    def OpenDevice(self, access):
        self.device.opened = self.serial
        return self.device


class EnumerationEntryNode:
    def __init__(self, name):
        self.name = name

    def SymbolicValue(self):
        return self.name


class EnumerationNode:
    def __init__(self, *names):
        self.names, self.value = names, names[0]

    def AvailableEntries(self):
        return [EnumerationEntryNode(name) for name in self.names]

    def CurrentEntry(self):
        return EnumerationEntryNode(self.value)

    def SetCurrentEntry(self, name):
        require(name in self.names, f"There is no entry {name}")
        self.value = name


class FloatNode:
    def __init__(self, value, low=0, high=2**31):
        self.value, self.low, self.high = value, low, high

    def Value(self):
        return self.value

    def SetValue(self, value):
        require(self.low <= value <= self.high, f"{value} is out of range")
        self.value = value

    def Minimum(self):
        return self.low

    def Maximum(self):
        return self.high

    def IsReadable(self):
        return True

    def IsWriteable(self):
        return True


class CommandNode:
    def __init__(self, action):
        self.action = action

    def Execute(self):
        self.action()

    def WaitUntilDone(self):
        pass


class NodeMap:
    def __init__(self, device):
        self.device = device

    def HasNode(self, name):
        return name in self.device.nodes

    def FindNode(self, name):
        require(self.device.scene.plugged_in, "The device is lost")
        require(self.HasNode(name), f"There is no node {name}")
        self.device.nodes["PayloadSize"].value = self.device.payload_bytes()
        return self.device.nodes[name]


class Buffer:
    def __init__(self, device, size):
        self.device, self.memory, self.damaged = device, np.zeros(size, np.uint8), False

    def IsIncomplete(self):
        return self.damaged

    def image(self):
        layout = getattr(ids_peak_ipl, f"PixelFormatName_{self.device.value('PixelFormat')}")
        size_px = self.device.scene.width_px, self.device.scene.height_px
        return ids_peak_ipl.Image.CreateFromSizeAndPythonBuffer(layout, self.memory, *size_px)


class DataStream:
    def __init__(self, device):
        self.device, self.grabbing, self.stalled = device, False, False
        self.announced, self.empty, self.filled = [], deque(), deque()

    def NumBuffersAnnouncedMinRequired(self):
        return 3

    def AllocAndAnnounceBuffer(self, size):
        self.announced.append(Buffer(self.device, size))
        return self.announced[-1]

    def AnnouncedBuffers(self):
        return list(self.announced)

    def RevokeBuffer(self, buffer):
        require(buffer not in (*self.empty, *self.filled), "The buffer is queued")
        self.announced.remove(buffer)

    def QueueBuffer(self, buffer):
        buffer.memory[:] = 0
        self.empty.append(buffer)

    def StartAcquisition(self):
        require(len(self.announced) >= 3 and self.device.value("TLParamsLocked"), "Not ready")
        self.grabbing = True

    def StopAcquisition(self, mode):
        require(self.grabbing, "It is not grabbing")
        self.grabbing = False

    def IsGrabbing(self):
        return self.grabbing

    def Flush(self, mode):
        self.empty.clear()
        self.filled.clear()

    def WaitForFinishedBuffer(self, timeout_ms):
        stalled, self.stalled = self.stalled, False
        if stalled or not self.filled:
            raise real.TimeoutException("Wait for event data timed out")
        return self.filled.popleft()


class DataStreamDescriptor:
    def __init__(self, device):
        self.device = device

    def OpenDataStream(self):
        return self.device.stream


class RemoteDevice:
    def __init__(self, device):
        self.device = device

    def NodeMaps(self):
        return [NodeMap(self.device)]


class Device:
    def __init__(self, scene):
        self.scene, self.serials, self.opened, self.acquiring = scene, ["4103"], None, False
        self.library, self.environment = Library(), EnvironmentInspector()
        self.manager, self.stream = DeviceManager(self), DataStream(self)
        self.nodes = {
            "UserSetSelector": EnumerationNode("UserSet0", "Default"),
            "UserSetLoad": CommandNode(lambda: None),
            "ExposureAuto": EnumerationNode("Continuous", "Off"),
            "ExposureTime": FloatNode(5000.0, 40, 500_000),
            "GainSelector": EnumerationNode("DigitalRed", "All"),
            "Gain": FloatNode(2.0, 1, 4),
            "TriggerSelector": EnumerationNode("AcquisitionStart", "FrameStart"),
            "TriggerMode": EnumerationNode("Off", "On"),
            "TriggerSource": EnumerationNode("Line0", "Software"),
            "TriggerSoftware": CommandNode(self.expose),
            "AcquisitionStart": CommandNode(lambda: setattr(self, "acquiring", True)),
            "AcquisitionStop": CommandNode(lambda: setattr(self, "acquiring", False)),
            "Width": FloatNode(scene.width_px),
            "Height": FloatNode(scene.height_px),
            "PayloadSize": FloatNode(0),
            "TLParamsLocked": FloatNode(0),
        }
        self.fit_sensor("BayerGR" if scene.colour else "Mono")

    def RemoteDevice(self):
        return RemoteDevice(self)

    def DataStreams(self):
        return [DataStreamDescriptor(self)]

    @property
    def released(self):
        busy = self.acquiring or self.stream.announced or self.value("TLParamsLocked")
        return not (busy or self.library.users)

    def fit_sensor(self, layout):
        self.layout = layout
        self.nodes["PixelFormat"] = EnumerationNode(*(f"{layout}{bits}" for bits in (12, 10, 8)))

    def value(self, name):
        return self.nodes[name].value

    def bit_depth(self):
        return int(self.value("PixelFormat").removeprefix(self.layout))

    def payload_bytes(self):
        return self.scene.width_px * self.scene.height_px * (1 if self.bit_depth() == 8 else 2)

    def expose(self):
        trigger = [self.value(f"Trigger{part}") for part in ("Selector", "Mode", "Source")]
        if not (trigger == ["FrameStart", "On", "Software"] and self.acquiring):
            return
        require(self.stream.grabbing and self.stream.empty, "There is no buffer to fill")
        buffer, mishap = self.stream.empty.popleft(), self.scene.next_mishap()
        if not mishap:
            buffer.memory[:] = self.readout().ravel().view(np.uint8)
        buffer.damaged, self.stream.stalled = mishap == "damaged", mishap == "late"
        self.stream.filled.append(buffer)

    def readout(self):
        automatic = "ExposureAuto" in self.nodes and self.value("ExposureAuto") != "Off"
        counts = self.scene.counts(self.value("ExposureTime") / 1000, self.bit_depth(), automatic)
        if not self.scene.colour:
            return counts
        mosaic = np.empty(counts.shape[:2], counts.dtype)
        for place, colour in enumerate(MOSAICS[self.layout]):
            every_other = slice(place // 2, None, 2), slice(place % 2, None, 2)
            mosaic[every_other] = counts[every_other][..., "RGB".index(colour)]
        return mosaic
