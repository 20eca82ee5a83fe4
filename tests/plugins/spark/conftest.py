import pytest


@pytest.fixture
def spark(sql):
    """The session, with the lake as its current catalog. Settings that a test changes are put back."""
    session = sql.session
    session.catalog.setCurrentCatalog(sql.name)
    before = dict(session.conf.getAll)
    yield session
    for name, value in session.conf.getAll.items():
        if name not in before:
            session.conf.unset(name)
        elif before[name] != value:
            session.conf.set(name, before[name])
