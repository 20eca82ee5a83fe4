"""Packages that only some calls need."""

import importlib
from types import ModuleType


def require(package: str, call: str) -> ModuleType:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise ImportError(f"{call} needs {package}: pip install {package}", name=package) from error
