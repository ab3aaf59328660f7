import csv
import io
import tempfile
from pathlib import Path

import duckdb

from decision_council.inputs.files import read_upload
from tests.inputs.files import saved


def table(text, name="t.csv", **options):
    return read_upload(name, text.encode(), **options)


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def query(sql, *attachments):
    db = duckdb.connect()
    with tempfile.TemporaryDirectory() as folder:
        for stored in (stored for attachment in attachments for stored in attachment.tables):
            path = Path(folder, stored.name)
            path.write_bytes(stored.data)
            db.execute(f'CREATE TEMP TABLE "{stored.name}" AS FROM read_parquet(?)', [str(path)])
    return db.execute(sql).fetchall()


def rows(attachment, number=0):
    return query(f'FROM "{attachment.tables[number].name}"', attachment)


def names(attachment, number=0):
    return [column.name for column in attachment.tables[number].columns]


def book(cells, change=None):
    """A workbook of one sheet, which `change` may mark up."""
    from openpyxl import Workbook

    made = Workbook()
    for row in cells:
        made.active.append(row)
    if change:
        change(made.active)
    return read_upload("t.xlsx", saved(made.save))
