"""Open any saved result."""

from infoscape.errors import InfoscapeError
from infoscape.files.folders import PathLike, read_folder
from infoscape.results.cohorts import CohortHits
from infoscape.results.landscapes import Landscape
from infoscape.results.scans import Hits


def restored(path: PathLike) -> Landscape | Hits:
    content, arrays = read_folder(path)
    if content["type"] == "landscape":
        return Landscape._restore(content, arrays, path)
    if content["type"] not in ("hits", "cohort"):
        raise InfoscapeError(f"{path} holds a newer kind of result, {content['type']!r}. Upgrade infoscape to open it.")
    return (CohortHits if content["type"] == "cohort" else Hits)._restore(content, arrays)
