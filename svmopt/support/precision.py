"""FLINT has one precision for the whole process, so threads take turns with it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from flint import ctx

_TURN = threading.RLock()


@contextmanager
def precision(
    bits: int, callback: Callable[..., object] = lambda *_: None
) -> Iterator[Callable[..., None]]:
    """Work with `bits`. Call `callback` only through the function that this yields.

    That gives up the turn meanwhile, since a user's code may wait for another thread's proof.
    """
    with ExitStack() as turn:

        def take_turn() -> None:
            turn.enter_context(_TURN)
            turn.enter_context(ctx.workprec(bits))

        def between_turns(*arguments: object) -> None:
            turn.close()
            callback(*arguments)
            take_turn()

        take_turn()
        yield between_turns
