"""Python client for Tarn, a catalog server for DuckLake."""

from tarn import errors
from tarn.client import Client
from tarn.errors import TarnError
from tarn.expressions import Expression, col
from tarn.scan import ROW_ID, Progress, Scan

__all__ = ["ROW_ID", "Client", "Expression", "Progress", "Scan", "TarnError", "col", "errors"]
