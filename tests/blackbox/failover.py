"""A lake on a primary with an asynchronous standby."""

import contextlib
from dataclasses import replace

from tests.blackbox.support import Lake
from tests.harness import Postgres
from tests.harness.proxy import Alias


class ReplicatedLake(Lake):
    """Tarn reaches the database through `alias`. `sql` and a new `attach` go straight to the primary."""

    def __init__(self, folder):
        with contextlib.ExitStack() as stack:
            self.primary = stack.enter_context(Postgres())
            super().__init__(self.primary, folder)
            self.standby = stack.enter_context(Postgres(primary=self.primary))
            self.alias = stack.enter_context(Alias(self.database))
            self._cleanup = stack.pop_all()

    def replica(self, *flags, database=None, **options):
        return super().replica(*flags, database=database or self.alias.database, **options)

    def fall_behind(self):
        """What is committed from now on will be lost."""
        self.standby.fall_behind(self.primary)

    def promote(self):
        """The primary dies and the standby takes over. Tarn finds it only after `switch`."""
        self.primary.crash()
        self.standby.promote()
        self.primary = self.standby
        self.database = replace(self.database, port=self.primary.port)
        self.sql = self.database.sql
        vars(self).pop("duck", None)

    def switch(self):
        self.alias.point_at(self.primary.port)

    def add_standby(self):
        self.standby = self._cleanup.enter_context(Postgres(primary=self.primary))
