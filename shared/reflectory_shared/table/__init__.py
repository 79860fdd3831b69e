"""Tables as people save them: CSV with any common separator, xlsx or JSON Lines."""

from reflectory_shared.table.columns import Row, find, name_of, read_table
from reflectory_shared.table.reading import Record, Table, open_table, text_of
from reflectory_shared.table.writing import as_text, check_output, write_csv, write_table

__all__ = [
    "Record",
    "Row",
    "Table",
    "as_text",
    "check_output",
    "find",
    "name_of",
    "open_table",
    "read_table",
    "text_of",
    "write_csv",
    "write_table",
]
