"""The sizes past which an input is refused."""

FILE_BYTES = 4 * 2**30  # after decompression
CELL_BYTES = 10 * 2**20
LINE_BYTES = 32 * 2**20
COLUMN_BYTES = 2**31 - 1  # what one Arrow string array can hold
CELLS = 1_000_000_000
COLUMNS = 20_000
ROWS = 100_000_000
