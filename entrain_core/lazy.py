"""A package's public names, each imported on first use (PEP 562)."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def lazy_exports(
    package: str, modules: Mapping[str, str], subpackages: tuple[str, ...] = ()
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A package's ``__getattr__``, ``__dir__`` and ``__all__``.

    Args:
        modules: For each of the package's modules, its public names, separated by spaces.
    """
    module_of = {name: module for module, names in modules.items() for name in names.split()}
    public = [*module_of, *subpackages]

    def attribute(name: str) -> Any:
        if name in subpackages:
            return import_module(f"{package}.{name}")
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{module_of[name]}"), name)

    return attribute, public.copy, public
