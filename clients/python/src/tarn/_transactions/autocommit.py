"""The writing half of a client: each call is one commit."""

import time
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

from tarn._inputs.batches import Data, can_read_again, read_chunks
from tarn._json import Json
from tarn._progress import ProgressCallback
from tarn._transport.commit_sender import CommitSender
from tarn._transport.http import Transport, backoff_seconds
from tarn.commit import CommitResult
from tarn.errors import ConflictError
from tarn.operations import CommitOptions, Operations, check_commit_options
from tarn.scan import Filter
from tarn.transaction import Transaction


class Autocommit(Operations[CommitResult]):
    """The methods that change rows are those of Transaction. After a conflict they start again from the newest
    snapshot, unless `base_snapshot` is given or the data is a stream that has been used up."""

    _transport: Transport
    _commit_path: str

    @abstractmethod
    def transaction(self, **members: Unpack[CommitOptions]) -> Transaction: ...

    def commit(
        self, operations: Sequence[Mapping[str, Any]], *, idempotency_key: str | None = None, **members: Any
    ) -> CommitResult:
        """Sends operations and members as the API describes them."""
        body = {name: value for name, value in members.items() if value is not None} | {"operations": operations}
        return CommitSender(self._transport, self._commit_path, body, idempotency_key).send()

    def append(
        self,
        table: str,
        data: Data,
        *,
        inline: bool | None = None,
        progress: ProgressCallback | None = None,
        **members: Unpack[CommitOptions],
    ) -> CommitResult:
        return self._run(
            lambda tx: tx.append(table, data, inline=inline, progress=progress), members, can_read_again(data)
        )

    def overwrite(
        self,
        table: str,
        data: Data,
        *,
        inline: bool | None = None,
        progress: ProgressCallback | None = None,
        **members: Unpack[CommitOptions],
    ) -> CommitResult:
        return self._run(
            lambda tx: tx.overwrite(table, data, inline=inline, progress=progress), members, can_read_again(data)
        )

    def delete(
        self,
        table: str,
        filter: Filter,
        *,
        inline: bool | None = None,
        progress: ProgressCallback | None = None,
        **members: Unpack[CommitOptions],
    ) -> CommitResult:
        return self._run(lambda tx: tx.delete(table, filter, inline=inline, progress=progress), members)

    def update(
        self,
        table: str,
        values: Mapping[str, Any],
        filter: Filter | None = None,
        *,
        inline: bool | None = None,
        progress: ProgressCallback | None = None,
        **members: Unpack[CommitOptions],
    ) -> CommitResult:
        return self._run(lambda tx: tx.update(table, values, filter, inline=inline, progress=progress), members)

    def upsert(
        self,
        table: str,
        data: Data,
        on: Sequence[str],
        *,
        inline: bool | None = None,
        progress: ProgressCallback | None = None,
        **members: Unpack[CommitOptions],
    ) -> CommitResult:
        held = data if can_read_again(data) else list(read_chunks(data))
        return self._run(lambda tx: tx.upsert(table, held, on, inline=inline, progress=progress), members)

    def _apply(self, operation: Json, members: CommitOptions) -> CommitResult:
        return self.commit([operation], **check_commit_options(members))

    def _run(
        self, change: Callable[[Transaction], None], members: CommitOptions, repeatable: bool = True
    ) -> CommitResult:
        retries = self._transport.retries if repeatable and members.get("base_snapshot") is None else 0
        attempt = 0
        while True:
            try:
                with self.transaction(**members) as transaction:
                    change(transaction)
                return transaction.result
            except ConflictError:
                if attempt >= retries:
                    raise
            time.sleep(backoff_seconds(attempt) / 4)
            attempt += 1
