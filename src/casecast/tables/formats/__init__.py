"""From a file to cells: text, workbooks, Parquet and archives."""
