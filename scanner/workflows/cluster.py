"""Screening tiles on a Dask cluster.

Workers import this module, so it knows no store: they get a recipe once, then each tile's bytes,
and send back its cells.
"""

import logging
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scanner.errors import InputError, PapscanError, needing_extra
from scanner.hosts import is_loopback
from scanner.screening.recipe import Recipe

with needing_extra("cluster"):
    import dask
    from distributed import Client, Security, Worker, WorkerPlugin, get_worker

_CONNECT_S = 10
_FIRST_WORKER_S = 60


class ClusterError(PapscanError):
    """The cluster cannot be reached or used."""


@dataclass(frozen=True)
class Tls:
    ca_file: Path
    certificate: Path
    key: Path | None = None
    """None if it is in the certificate's file."""


class Cluster:
    """A connection to a scheduler. Tiles leave this computer only under TLS."""

    def __init__(self, address: str, tls: Tls | None = None) -> None:
        self.address = checked_address(address, encrypted=tls is not None)
        self._plugin_names: list[tuple[Recipe, str]] = []
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # each fault is told once
        try:
            self._client = Client(
                self.address,
                timeout=_CONNECT_S,
                security=_security(tls) if tls else None,
                set_as_default=False,
            )
        except (OSError, RuntimeError, ValueError) as error:
            reason = str(error.__cause__ or error).rpartition(">: ")[2]  # Dask leads with a repr
            raise ClusterError(
                f"No scheduler answers at {self.address}: {reason}.",
                "Check the address, that `dask scheduler` is running, and any certificates.",
            ) from error

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *exception: object) -> None:
        for _, name in self._plugin_names:
            if self._client.status == "running":
                with suppress(ValueError, OSError):
                    self._client.unregister_worker_plugin(name)
        self._client.close()

    @contextmanager
    def screening_with(self, recipe: Recipe) -> Iterator[tuple[Executor, int]]:
        """An executor for that recipe's tiles, and how many it can screen at once."""
        try:
            self._await_a_worker()
            executor = _RecipeExecutor(self._client, self._plugin_name(recipe))
            yield executor, sum(self._client.nthreads().values()) or 1
        except Exception as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise ClusterError(
                    f"The scheduler at {self.address} was lost. What was finished is kept.",
                    "Start it again, and repeat the command.",
                ) from error
            raise

    def _await_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
        except TimeoutError as error:
            raise ClusterError(
                f"The scheduler at {self.address} has no workers.", "Start some with `dask worker`."
            ) from error

    def _plugin_name(self, recipe: Recipe) -> str:
        """Sending a recipe loads its networks on every worker, so it is done only once."""
        for sent, name in self._plugin_names:
            if sent == recipe:
                return name
        name = f"papscan-recipe-{uuid.uuid4().hex}"
        self._plugin_names.append((recipe, name))
        try:
            self._client.register_plugin(_RecipeHolder(recipe, version("papscan")), name=name)
        except (ImportError, AttributeError) as error:
            raise _version_error(f"The cluster cannot load papscan ({error}).") from error
        return name


def checked_address(address: str, encrypted: bool) -> str:
    """The address with its protocol. One that would send patients' images in clear is refused."""
    protocol = "tls" if encrypted else "tcp"
    try:
        parts = urlsplit(address if "://" in address else f"{protocol}://{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise InputError(
            f"'{address}' is no scheduler's address.", "Write it like tls://host:8786."
        )
    if parts.scheme != protocol or not (encrypted or is_loopback(host)):
        raise InputError(
            f"Images would not reach {address} under TLS.",
            "Give a tls:// address with --tls-ca-file, --tls-cert and --tls-key. "
            "Plain tcp:// is only for a scheduler on this computer, at 127.0.0.1.",
        )
    return parts.geturl()


def _security(tls: Tls) -> Security:
    return Security(
        require_encryption=True,
        tls_ca_file=str(tls.ca_file),
        tls_client_cert=str(tls.certificate),
        tls_client_key=str(tls.key) if tls.key else None,
    )


def _version_error(cause: str) -> ClusterError:
    return ClusterError(cause, "Install this same papscan on the scheduler and every worker.")


class _RecipeHolder(WorkerPlugin):
    """The scheduler hands it to every worker, those that join or restart later included."""

    def __init__(self, recipe: Recipe, software_version: str) -> None:
        self.recipe, self._software_version = recipe, software_version

    def setup(self, worker: Worker) -> None:
        import cv2

        cv2.setNumThreads(1)  # the tiles are what runs in parallel
        if (own := version("papscan")) != self._software_version:
            raise _version_error(f"A worker has papscan {own}, not {self._software_version}.")


class _RecipeExecutor(Executor):
    """For calls whose last argument is the recipe, which the workers have already."""

    def __init__(self, client: Client, plugin_name: str) -> None:
        self._executor, self._plugin_name = client.get_executor(pure=False), plugin_name

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}):
            return self._executor.submit(_call, self._plugin_name, function, *arguments[:-1])


def _call(plugin_name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    holder: Any = get_worker().plugins[plugin_name]
    return function(*arguments, holder.recipe)
