from unittest.mock import patch

import duckdb
import pytest


@pytest.fixture(autouse=True, scope="package")
def one_database():
    """Starting DuckDB takes longer than loading one of these tables, so each load gets a connection to the same one."""
    with duckdb.connect() as shared, patch.object(duckdb, "connect", lambda **_: shared.cursor()):
        yield
