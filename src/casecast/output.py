"""Files appear whole or not at all, and never in place of an input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from casecast.errors import CasecastError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only once everything is written."""
    try:
        if _is_stream(Path(path)):
            with Path(path).open("wb") as stream:
                yield stream
            return
        final = Path(path).resolve()
        draft = final.with_name(f".casecast-{secrets.token_hex(8)}.tmp")
        try:
            with draft.open("xb") as file:
                if final.exists():
                    shutil.copymode(final, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error.strerror) from error


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any long work, an output that cannot be written or that would destroy a file in use."""
    taken = [path for path in inputs if path]
    for path in filter(None, outputs):
        if any(_same_file(path, other) for other in taken):
            raise _unwritable(path, "this command also reads or writes that file")
        taken.append(path)
        folder = path.resolve().parent
        if path.is_dir():
            raise _unwritable(path, "it is a folder")
        if _is_stream(path):
            continue
        if not folder.is_dir():
            raise _unwritable(path, "its folder does not exist")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise _unwritable(path, "permission denied")


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def _unwritable(path: PathLike, reason: str | None) -> CasecastError:
    return CasecastError(f"Cannot write {path} ({reason}); choose another path.")
