"""A pull request gate for AI agents. The library's names are defined in `dna_ci.compat.api`."""

from typing import TYPE_CHECKING

from dna_ci.version import __version__

if TYPE_CHECKING:
    from dna_ci.compat.api import (
        CHECK_TYPES,
        EvalTargetPort,
        Kernel,
        apply_checks,
        compare,
        run_suite,
    )

__all__ = [
    "CHECK_TYPES",
    "EvalTargetPort",
    "Kernel",
    "__version__",
    "apply_checks",
    "compare",
    "run_suite",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # On first use, so that each command imports only what it needs.
        if name not in __all__:
            raise AttributeError(f"module 'dna_ci' has no attribute {name!r}")
        from dna_ci.compat import api

        return getattr(api, name)
