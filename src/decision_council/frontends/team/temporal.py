"""Reaching Temporal."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from temporalio import runtime
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError

from decision_council.engine.journal.postgres import PostgresJournal
from decision_council.errors import StorageError


@cache
def _runtime() -> runtime.Runtime:
    """Its native core would otherwise write lines of its own among the JSON."""
    forwarding = runtime.LogForwardingConfig(logging.getLogger("temporalio.core"))
    logs = runtime.LoggingConfig(runtime.LoggingConfig.default.filter, forwarding)
    return runtime.Runtime(telemetry=runtime.TelemetryConfig(logging=logs))


class Temporal:
    def __init__(self, journal: PostgresJournal, address: str) -> None:
        self.address = address
        # Named after the journal, so that two deployments on one Temporal never take each other's runs.
        self.queue = f"council-{journal.id}"
        self._client: Client | None = None

    @asynccontextmanager
    async def client(self, patience: float = 4) -> AsyncIterator[Client]:
        """Whatever fails or dawdles inside becomes a StorageError that names Temporal."""
        try:
            async with asyncio.timeout(patience):
                if not self._client:
                    # The namespace, TLS and an API key come from Temporal's own TEMPORAL_* variables.
                    options = ClientConfig.load_client_connect_config(disable_file=True)
                    options["target_host"] = self.address
                    self._client = await Client.connect(**options, runtime=_runtime())
                yield self._client
        except (RPCError, RuntimeError, TimeoutError) as error:
            cause = str(error).partition("\n")[0][:200].rstrip(".") or f"no answer in {patience:g} s"
            raise StorageError(f"Temporal at {self.address} cannot be used: {cause}.") from None

    async def check(self) -> Client:
        async with self.client() as client:
            await client.workflow_service.describe_namespace(
                DescribeNamespaceRequest(namespace=client.namespace)
            )
            return client
