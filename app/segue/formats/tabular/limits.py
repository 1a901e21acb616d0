"""How much one imported file may hold. Each limit is stated in docs/importing.md."""

MAX_ROWS = 200_000_000
MAX_RECORD_CHARS = 16_000_000
MAX_NESTING = 32
MAX_UNZIPPED_BYTES = 8 << 30
MAX_ZIP_MEMBERS = 10_000
# Real exports shrink 5 to 30 times. Small files may shrink as much as they like.
MAX_ZIP_RATIO = 200
ALWAYS_UNZIPPED_BYTES = 64 << 20
# A workbook is read whole, with room for every cell of the rectangle that its values span.
MAX_WORKBOOK_BYTES = 512 << 20
MAX_WORKBOOK_CELLS = 20_000_000
