"""The model file: a zip of one JSON document and NumPy arrays. It holds data and never code.

The caller lists the classes that may be stored. An object is stored as its attributes, less those
named in its class's `TRANSIENT`, which are caches and come back as None.
"""

import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from casecast.errors import CasecastError
from casecast.output import PathLike, replacing

FORMAT = 1
MOST_UNPACKED_BYTES = 16 * 2**30
_DOCUMENT = "model.json"


def write(path: PathLike, model: object, classes: Iterable[type]) -> None:
    allowed = set(classes)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:

        def pack(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                name = f"arrays/{len(archive.filelist)}.npy"
                with archive.open(name, "w", force_zip64=True) as member:
                    np.save(member, value, allow_pickle=False)
                return {"array": name}
            if isinstance(value, np.generic):
                return value.item()
            if value is None or isinstance(value, bool | int | float | str):
                return value
            if isinstance(value, list):
                return [pack(item) for item in value]
            if isinstance(value, tuple):
                return {"tuple": pack(list(value))}
            if isinstance(value, dict):
                return {"pairs": [[pack(key), pack(item)] for key, item in value.items()]}
            if type(value) not in allowed:
                raise TypeError(f"{type(value).__name__} cannot be stored in a model file")
            transient = getattr(value, "TRANSIENT", ())
            state = {name: None if name in transient else pack(item) for name, item in vars(value).items()}
            return {"class": type(value).__name__, "state": state}

        document = json.dumps({"format": FORMAT, "model": pack(model)})
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document, zipfile.ZIP_DEFLATED)


def kind_in(path: PathLike) -> str:
    """The name of the stored model's class."""
    with _opened(path) as (_, model):
        return str(model["class"])


def read(path: PathLike, classes: Iterable[type]) -> Any:
    with _opened(path) as (archive, model):
        return _unpack(model, archive, {kind.__name__: kind for kind in classes})


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[zipfile.ZipFile, Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.filelist) > MOST_UNPACKED_BYTES:
                raise CasecastError(f"{path} unpacks to over 16 GiB; save fewer series in one model.")
            document = json.loads(archive.read(_DOCUMENT))
            if document["format"] > FORMAT:
                raise CasecastError(
                    f"{path} has model format {document['format']}, newer than this casecast's {FORMAT}; "
                    "upgrade casecast."
                )
            yield archive, document["model"]
    except CasecastError:
        raise
    except OSError as error:
        raise CasecastError(f"Cannot read {path} ({error.strerror}); check the path.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise damaged(path) from error


def damaged(path: PathLike) -> CasecastError:
    return CasecastError(f"{path} is damaged or is not a casecast model; fit and save the model again.")


def _unpack(value: Any, archive: zipfile.ZipFile, classes: dict[str, type]) -> Any:
    def unpack(item: Any) -> Any:
        return _unpack(item, archive, classes)

    match value:
        case list():
            return [unpack(item) for item in value]
        case {"array": name}:
            with archive.open(name) as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        case {"tuple": items}:
            return tuple(unpack(items))
        case {"pairs": pairs}:
            return dict(unpack(pairs))
        case {"class": name, "state": dict(state)}:
            instance: object = object.__new__(classes[name])
            vars(instance).update({key: unpack(item) for key, item in state.items()})
            return instance
        case dict():
            raise ValueError("unknown record")
    return value
