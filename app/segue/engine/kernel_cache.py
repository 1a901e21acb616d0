"""Keeps numba's cache of compiled kernels from outliving their source.

numba checks only the file that defines a kernel, but a kernel also holds the steps and constants that
this file imports. Here a cached kernel stands only while all of those files are unchanged.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from numba import config
from numba.core import caching

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (segue[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def source_stamp(file: Path) -> str:
    """A digest of a module, and of every module of Segue's that it imports, directly or not."""
    source = file.read_text(encoding="utf-8")
    digest = hashlib.sha256(source.encode())
    for module, names in _IMPORT.findall(source):
        path = _ROOT.joinpath(*module.split("."))
        for imported in (path, path / "__init__", *(path / name for name in re.findall(r"\w+", names))):
            if imported.with_suffix(".py").is_file():
                digest.update(source_stamp(imported.with_suffix(".py")).encode())
    return digest.hexdigest()


class _Stamped:
    _py_file: str

    def get_source_stamp(self) -> str:
        return source_stamp(Path(self._py_file))


# The places where numba keeps a cache, in its own order of preference.
class InCacheDir(_Stamped, caching.UserProvidedCacheLocator):
    pass


class BesideSource(_Stamped, caching.InTreeCacheLocator):
    pass


class InHome(_Stamped, caching.UserWideCacheLocator):
    pass


@contextmanager
def stamped_by_imports() -> Iterator[None]:
    """Applies to the functions decorated inside it, and leaves other libraries' caches alone."""
    options = vars(config)
    usual = options["CACHE_LOCATOR_CLASSES"]
    options["CACHE_LOCATOR_CLASSES"] = ",".join(
        f"{__name__}.{locator.__name__}" for locator in (InCacheDir, BesideSource, InHome)
    )
    try:
        yield
    finally:
        options["CACHE_LOCATOR_CLASSES"] = usual
