"""Values that are worked out on first use, and never stored."""

from __future__ import annotations

from functools import cached_property
from typing import Any


class CachesStayBehind:
    """Leaves every `cached_property` out of a pickle or a copy.

    A cache in a pickle would make its classes part of a released format. One that an earlier
    release did store is dropped on loading.
    """

    def __getstate__(self) -> dict[str, Any]:
        return self._without_caches(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(self._without_caches(state))

    @classmethod
    def _without_caches(cls, state: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in state.items()
            if not isinstance(getattr(cls, name, None), cached_property)
        }
