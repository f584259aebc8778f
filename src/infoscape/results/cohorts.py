"""The result of a scan or a search of many subjects."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from infoscape.data.columns import Array
from infoscape.results.encoding import decode_name, encode_name
from infoscape.results.scans import Hits

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class CohortHits(Hits):
    """The best subsets across subjects. In its table, `value` and `effect` are means over the subjects."""

    question: str
    """What was asked across subjects, in words."""
    subjects: "pd.DataFrame"
    """One row for each subject: its rows and those used, any group or covariate, and whether a search held it out."""
    values: "pd.DataFrame"
    """One row for each row of `table`, and one column for each subject."""
    effects: "pd.DataFrame"
    """Those values, less each subject's own null level."""

    @property
    def ranked_column(self) -> str:
        return next(name for name in ("difference", "slope", "effect", "value") if name in self.table)

    @property
    def title(self) -> str:
        return f"{super().title}, by {self.question}"

    @property
    def method(self) -> str:
        used = self.subjects["rows_used"]
        cut = f" cut to {used.max():,} rows each" if (used < self.subjects["rows"]).any() else ""
        parts = [f"{len(self.subjects):,} subjects{cut}, {super(Hits, self).method}"]
        parts += [f"null levels from {self.null}"] if self.null else []
        held_out = f" of {self.subjects['held_out'].sum()} held-out subjects" if "held_out" in self.subjects else ""
        return "; ".join(parts + [f"{self.permutations:,} permutations{held_out}"] * bool(self.permutations))

    def _encoded(self) -> tuple[dict[str, Any], dict[str, Array]]:
        content, arrays = super()._encoded()
        subjects = {name: list(map(encode_name, column)) for name, column in self.subjects.reset_index().items()}
        content |= {"type": "cohort", "question": self.question, "subjects": subjects}
        return content, arrays | {"subject_values": self.values.to_numpy(), "subject_effects": self.effects.to_numpy()}

    @classmethod
    def _restore(cls, content: dict[str, Any], arrays: dict[str, Array]) -> Self:
        import pandas as pd

        columns = {name: list(map(decode_name, column)) for name, column in content["subjects"].items()}
        subjects = pd.DataFrame(columns).set_index("subject")
        frames: dict[str, Any] = {
            name: pd.DataFrame(arrays[f"subject_{name}"], columns=subjects.index) for name in ("values", "effects")
        }
        return cls(**vars(Hits._restore(content, arrays)), question=content["question"], subjects=subjects, **frames)
