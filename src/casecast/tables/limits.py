"""Sizes past which input is refused, all well above real use."""

from casecast.errors import CasecastError

FILE_BYTES = 2 * 2**30
UNPACKED_BYTES = 2 * 2**30
STREAMED_BYTES = 64 * 2**30
COLUMNS = 2_000
SERIES_SLOTS = 20_000_000  # 38 years of minutes
GRID_CELLS = 500_000_000  # slots times columns over all series: 4 GB


def check_size(name: str, size: int, unpacked: bool = False) -> None:
    limit = UNPACKED_BYTES if unpacked else FILE_BYTES
    if size > limit:
        raise CasecastError(
            f"{name} {'unpacks to' if unpacked else 'is'} more than the limit of {limit / 2**30:g} GiB; "
            "split it by series or keep fewer years."
        )


def check_streamed_size(name: str, size: int) -> None:
    if size > STREAMED_BYTES:
        raise CasecastError(
            f"{name} is more than the limit of {STREAMED_BYTES // 2**30} GiB for rows that "
            "must be sorted by meter; give a folder of Parquet files with few meters in each."
        )


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise CasecastError(
            f"The table has {count:,} columns, more than the limit of {COLUMNS:,}; keep only those you need."
        )
