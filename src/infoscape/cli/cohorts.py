"""The options that make a file, or many files, a cohort."""

import glob
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import Parameter

from infoscape.cli.options import Columns, Input, column_keys
from infoscape.cli.printing import json_rows
from infoscape.errors import InfoscapeError

if TYPE_CHECKING:
    import pandas as pd


@Parameter(name="*", group="Cohort")
@dataclass(frozen=True, kw_only=True)
class Cohort:
    """Many subjects: in one file, or in the files that a quoted pattern such as 'sub-*.csv' matches.

    Parameters
    ----------
    subject
        The column of subjects, in a file that holds them all.
    groups
        The column with two labels to contrast.
    covariate
        The column with a number for each subject to regress on.
    censored
        The column that is 1 or true for rows to leave out.
    participants
        With a pattern such as 'sub-*.csv' for FILE, a table that holds the groups or the covariate. Its first
        column has each subject's identifier, which is a whole word in the path of that subject's file.
    """

    subject: str | None = None
    groups: str | None = None
    covariate: str | None = None
    censored: str | None = None
    participants: str | None = None

    def read(self, input: Input, file: str, *roles: Columns) -> tuple[Any, "pd.DataFrame", dict[str, Any]]:
        """The data, a table in which to look up columns, and the keywords of the cohort."""
        named = {key: name for key, name in vars(self).items() if name is not None and key != "participants"}
        paths, keywords = _matches(file), {}
        if self.participants:
            traits: dict[str, str] = {key: named.pop(key) for key in ("groups", "covariate") if key in named}
            if not paths or not traits:
                raise InfoscapeError(
                    "--participants goes with a pattern such as 'sub-*.csv', and --groups or --covariate."
                )
            keywords = _traits(self.participants, paths, traits)
        tables = {path: input.read(path, *roles, list(named.values())) for path in paths or [file]}
        first = next(iter(tables.values()))
        keywords |= {key: _column(first, name) for key, name in named.items()}
        return tables if paths else first, first, keywords | input.keywords(first)


def subject_facts(hits: Any) -> dict[str, Any]:
    """For JSON: each subject, with its value and effect for each hit. A single table has none."""
    if not hasattr(hits, "subjects"):
        return {}
    own = {name: getattr(hits, name).T.to_numpy().tolist() for name in ("values", "effects")}
    return {"question": hits.question, "subjects": json_rows(hits.subjects.reset_index().assign(**own))}


def _matches(file: str) -> list[str]:
    """The files of a pattern. A name that is no pattern has none."""
    if "*" not in file or Path(file).exists():
        return []
    if len(paths := sorted(glob.glob(file, recursive=True))) < 2:
        raise InfoscapeError(
            f"The pattern {file!r} matches {'one file' if paths else 'no file'}. A cohort needs several."
        )
    return paths


def _traits(file: str, paths: list[str], traits: dict[str, str]) -> dict[str, Any]:
    table = Input(header=True, categorical=["0"]).read(file)
    words = [re.compile(rf"(?<![^\W_]){re.escape(str(name))}(?![^\W_])") for name in table.iloc[:, 0]]
    rows: list[int] = []
    for path in paths:
        if len(found := [row for row, word in enumerate(words) if word.search(path)]) != 1:
            raise InfoscapeError(
                f"The path {path!r} holds {len(found)} of the identifiers in the first column of {file!r}. "
                "It must hold exactly one."
            )
        if found[0] in rows:
            raise InfoscapeError(
                f"{path!r} and {paths[rows.index(found[0])]!r} are one subject. Match one file for each."
            )
        rows += found
    return {key: table[_column(table, name)].iloc[rows].set_axis(paths) for key, name in traits.items()}


def _column(table: "pd.DataFrame", entry: str) -> Any:
    if len(keys := column_keys(table, [entry]) or []) != 1:
        raise InfoscapeError(f"{entry!r} must name one column.")
    return keys[0]
