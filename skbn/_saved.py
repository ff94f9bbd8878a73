"""Pickles carry a format version, so that every later release can open them."""

import inspect
from typing import Any

# Raise it whenever an estimator's attributes change, and teach its ``_upgrade`` the difference.
FORMAT_VERSION = 2


class Versioned:
    """Stamps an estimator's pickle, migrates an older one and refuses a newer one."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        version = state.pop("_format_version", 1)  # version 1 stamped only fitted classifiers
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was saved by a newer skbn, in format version "
                f"{version}. This skbn reads versions up to {FORMAT_VERSION}. Upgrade skbn to "
                "open it."
            )
        if version < FORMAT_VERSION:
            for name, parameter in inspect.signature(type(self)).parameters.items():
                if parameter.default is not parameter.empty:
                    state.setdefault(name, parameter.default)
            self._upgrade(state, version)
        vars(self).update(state)

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        """Rewrite the attributes of an older ``version`` in place, as today's code has them."""
