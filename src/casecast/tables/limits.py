"""Sizes past which input is refused, all well above real use."""

from casecast.errors import CasecastError

FILE_BYTES = 2 * 2**30
UNPACKED_BYTES = 2 * 2**30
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


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise CasecastError(
            f"The table has {count:,} columns, more than the limit of {COLUMNS:,}; keep only those you need."
        )
