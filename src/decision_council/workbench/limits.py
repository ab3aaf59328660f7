"""What a script, a query and a decision model may use."""

SCRIPT_SECONDS = 10.0  # also for a decision model with all of its draws
SCRIPT_BYTES = 500_000_000
OUTPUT_CHARACTERS = 6_000  # what is kept
FLOOD_CHARACTERS = 1_000_000  # where a script that keeps printing is stopped
ERROR_CHARACTERS = 600

QUERY_SECONDS = 10.0
QUERY_BYTES = 2_000_000_000
QUERY_ROWS = 10_000
RESULT_BYTES = 20_000_000
ALL_QUERIES_SECONDS = 30.0  # of one script, whose own clock stops while it waits for a query

TABLES = 2
TABLE_ROWS = 16
TABLE_COLUMNS = 7
CELL_CHARACTERS = 200
