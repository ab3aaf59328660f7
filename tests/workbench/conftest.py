import duckdb
import pytest

from decision_council.protocol.base import Table


@pytest.fixture(scope="session")
def sales(tmp_path_factory):
    """The tables and their loader: 12,000 orders in three regions, with amounts from 0.50 to 11,999.50."""
    path = tmp_path_factory.mktemp("tables") / "sales.parquet"
    with duckdb.connect() as connection:
        connection.sql(
            "SELECT i AS id, ['east', 'north', 'west'][i % 3 + 1] AS region, i % 2 AS half,"
            " (i + 0.5)::DECIMAL(9, 2) AS amount FROM range(12000) t(i)"
        ).write_parquet(str(path))
    return [Table(digest="d", name="sales", rows=12000, columns=())], {"d": path.read_bytes()}.__getitem__
