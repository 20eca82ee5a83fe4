"""The type of the API's requests and replies."""

from typing import Any

Json = dict[str, Any]
