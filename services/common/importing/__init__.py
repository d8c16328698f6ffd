"""Reading CSV and JSON files as people save them. Nothing here does I/O."""
