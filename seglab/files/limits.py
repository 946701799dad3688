"""The largest cells, lines and files that seglab reads. A packed file is judged once unpacked."""

from seglab.sizes import MIB

MAX_CELL_CHARACTERS = 10_000_000
# A line may hold several cells, and JSON may spend six characters on one.
MAX_LINE_CHARACTERS = 8 * MAX_CELL_CHARACTERS
MAX_COLUMNS = 5_000
MAX_NESTING = 100  # of JSON's lists and objects
MAX_UPLOAD_BYTES = 200 * MIB
MAX_TABLE_BYTES = 2048 * MIB
# A JSON document is parsed whole, into objects several times its size.
MAX_JSON_BYTES = 512 * MIB
MAX_UNPACKED_XLSX_BYTES = 1024 * MIB
MAX_AREA = 2_000_000  # cells up to the farthest, in an ods or a strict xlsx that is mostly empty
