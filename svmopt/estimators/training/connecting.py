"""Reach a Dask scheduler by its address, or say soon why not."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from distributed import Client, Security, rpc
from distributed.comm import get_address_host_port
from joblib import parallel_config

from svmopt.errors import InvalidProblem, SolverFailed

CONNECT_SECONDS, WORKER_SECONDS = 5, 60


@contextmanager
def connected(address: str) -> Iterator[None]:
    """While this lasts, joblib's work goes to the cluster of the scheduler at `address`."""
    _require_scheduler(address)
    with _without_tracebacks(), Client(address, set_as_default=False) as client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise SolverFailed(
                f"The scheduler at {address} had no worker for {WORKER_SECONDS} seconds. "
                f"Start one with `dask worker {address}`."
            ) from error
        with parallel_config(backend="dask", client=client):
            yield


def _require_scheduler(address: str) -> None:
    """A Client would wait for ever on a port where something else listens."""

    async def ask() -> Any:
        async with rpc(address, connection_args=Security().get_connection_args("client")) as peer:
            return await peer.identity()

    try:
        get_address_host_port(address)
    except (ValueError, NotImplementedError) as error:
        raise InvalidProblem(
            f"{address!r} is not a scheduler's address, such as tcp://HOST:8786."
        ) from error
    failure = SolverFailed(
        f"No Dask scheduler answered at {address} in {CONNECT_SECONDS} seconds. "
        "Start one with `dask scheduler`, and give the address that it prints."
    )
    try:
        identity = asyncio.run(asyncio.wait_for(ask(), CONNECT_SECONDS))
    except Exception as error:  # a stranger may reply with anything
        raise failure from error
    if identity.get("type") != "Scheduler":
        raise failure


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """The client logs several for a scheduler that is lost, which our own error reports."""
    logger = logging.getLogger("distributed.client")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before
