"""Where the workstation listens, and under what name. Patient data never crosses a network bare."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from scanner.errors import InputError
from scanner.hosts import is_ip_address, is_loopback

DEFAULT_PORT = 8080
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class Address:
    host: str = "127.0.0.1"
    port: int = DEFAULT_PORT
    public_url: str | None = None
    """What people on other computers type, such as https://papscan.lab.example."""
    certificate: Path | None = None
    key: Path | None = None
    proxy: str | None = None
    """The IP address of a proxy that provides TLS. Only it may connect from the network."""

    def __post_init__(self) -> None:
        if self.key and not self.certificate:
            raise InputError("--tls-key needs --tls-cert.", "Give both.")
        if self.proxy and not is_ip_address(self.proxy):
            raise InputError(f"'{self.proxy}' is no IP address.", "Give the proxy's to --proxy.")
        protected = self.certificate or self.proxy
        if not protected and (self.public_url or not is_loopback(self.host)):
            raise InputError(
                "Serving a network without TLS would expose passwords and patient data.",
                "Give --tls-cert and --tls-key, or --proxy if a proxy provides TLS.",
            )
        needs_name = self.proxy or not is_loopback(self.host)
        if (needs_name or self.public_url) and not _is_https_origin(self.public_url or ""):
            raise InputError(
                "On a network the workstation answers to one name only.",
                "Give it like --public-url https://papscan.lab.example:8443, with no path.",
            )

    @property
    def secure(self) -> bool:
        return bool(self.certificate or self.proxy)

    @property
    def url(self) -> str:
        own = f"{'https' if self.secure else 'http'}://{_in_url(self.host)}:{self.port}"
        return (self.public_url or own).rstrip("/")

    @property
    def host_names(self) -> list[str]:
        return [_in_url(urlsplit(self.url).hostname or ""), *_LOOPBACK_NAMES]


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _is_https_origin(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    named = bool(parts.hostname) and "*" not in parts.netloc
    return parts.scheme == "https" and named and parts.path in ("", "/")
