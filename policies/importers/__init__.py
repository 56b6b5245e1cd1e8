"""Importers: each turns one training stack's export into the content of a `policy.yaml`.

An importer is one module that calls `register_importer`. It lies in this package, or another
package names it in the entry-point group `surefoot.importers`.
"""

from .export import Export
from .importer import Importer, register_importer

__all__ = ["Export", "Importer", "register_importer"]
