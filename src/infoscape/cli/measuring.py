"""The command that computes one quantity."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import infoscape as isc
from infoscape.cli.commands import ESTIMATION, INPUT, TESTING
from infoscape.cli.options import Columns, Estimation, File, Flag, Format, Input, Testing
from infoscape.cli.printing import show
from infoscape.errors import InfoscapeError, check_choice

if TYPE_CHECKING:
    import pandas as pd

EXTRAS = {
    "dependence_split": {"estimator"},
    "autoencoder_correlation": {"target", "nonlinear", "bottleneck"},
    "integrated_correlation": {"target"},
    "kl_divergence": {"against", "estimator"},
    "total_correlation_change": {"against", "estimator"},
}
"""The quantities that are not measures, with the options that each takes."""
OF_MEASURES = {"target", "given", "permutations", "estimator"}


class Answer(NamedTuple):
    rows: list[dict[str, Any]]
    result: Any
    facts: dict[str, Any] | None = None


def measure(
    file: File,
    /,
    measure: str | None = None,
    *,
    target: Columns = None,
    given: Columns = None,
    against: str | None = None,
    nonlinear: Flag = False,
    bottleneck: int | None = None,
    input: Input = INPUT,
    estimation: Estimation = ESTIMATION,
    testing: Testing = TESTING,
    format: Format = "table",
) -> None:
    """Compute one quantity on all the chosen columns, with a p-value if --permutations is given.

    Parameters
    ----------
    measure
        Such as entropy or o_information. By default, mutual_information with a target, else total_correlation.
        Also dependence_split, autoencoder_correlation, integrated_correlation, kl_divergence and
        total_correlation_change.
    target
        The column that the measure is about.
    given
        Columns to condition on.
    against
        The second table of kl_divergence or total_correlation_change.
    nonlinear
        Let autoencoder_correlation follow a curved surface.
    bottleneck
        A width for autoencoder_correlation to use instead of searching for one.
    format
        The form of standard output.
    """
    import pandas as pd

    from infoscape.lattice.measures import MEASURES
    from infoscape.plot.wording import capital, with_roles

    name = measure or ("mutual_information" if target else "total_correlation")
    check_choice("measure", name, [*MEASURES, *EXTRAS])
    tested, keywords = testing.keywords(), estimation.keywords()
    asked = {"target": target, "given": given, "against": against, "nonlinear": nonlinear, "bottleneck": bottleneck}
    asked |= {"permutations": bool(tested), "estimator": keywords["estimator"] != "auto"}
    if unused := [option for option, value in asked.items() if value and option not in EXTRAS.get(name, OF_MEASURES)]:
        raise InfoscapeError(f"{name} does not take --{unused[0]}. Leave it out.")
    table, members, own = _question(input, file, target, given)
    keywords |= own
    if "against" in EXTRAS.get(name, ()):
        if against is None:
            raise InfoscapeError(f"{name} compares two tables. Name the second with --against.")
        answer = _compared(name, table, _question(input, against, None, None)[0], keywords)
    elif name == "autoencoder_correlation":
        answer = _autoencoder(table, keywords, nonlinear, bottleneck)
    elif tested:
        answer = _tested(table, name, members, keywords | tested)
    else:
        answer = _plain(table, name, members, keywords)
    facts = {"measure": name, **{role: keywords.get(role, ()) for role in ("target", "given")}}
    title = capital(with_roles(**facts)) + "".join(f", {key} {value}" for key, value in (answer.facts or {}).items())
    show(title, pd.DataFrame(answer.rows), answer.result, format, **facts, **answer.facts or {})


def _question(
    input: Input, file: str, target: Columns, given: Columns
) -> tuple["pd.DataFrame", tuple[Hashable, ...], dict[str, Any]]:
    """The table without the columns that a scan would leave out, the columns to measure, and the keywords."""
    from infoscape.api.preparation import Table, announce, table_question

    table, keywords = input.question(file, target, given)
    own = Table.of(table, keywords.get("categorical"), keywords.get("weights"))
    named = range(table.shape[1]) if input.columns else None
    question = table_question(own, "category", named, keywords["target"], keywords["given"])
    announce(question.notes)
    table = table.drop(columns=[name for name in question.left_out if name != keywords.get("weights")])
    keywords["categorical"] = [name for name in keywords.get("categorical", ()) if name in table] or None
    return table, own.dataset.names(question.roles.members), {k: v for k, v in keywords.items() if v is not None}


def _fields(result: Any, members: tuple[Hashable, ...], *names: str) -> Answer:
    return Answer([{"subset": members} | {name: getattr(result, name) for name in names}], result)


def _only(keywords: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: keywords[name] for name in (*names, "missing", "random_state") if name in keywords}


def _plain(table: "pd.DataFrame", name: str, members: tuple[Hashable, ...], keywords: dict[str, Any]) -> Answer:
    if name == "integrated_correlation":
        return _integrated(table, keywords)
    if name == "dependence_split":
        return _fields(isc.dependence_split(table, **keywords), members, "total", "second_order", "higher_order")
    return _fields(isc.measure(table, name, **keywords), members, "value")


def _tested(table: "pd.DataFrame", name: str, members: tuple[Hashable, ...], keywords: dict[str, Any]) -> Answer:
    result = isc.significance(table, name, list(members), **keywords)
    interaction = () if result.p_irreducible is None else ("irreducible", "p_irreducible")
    (row,) = _fields(result, members, "value", "p_value", "null_level", "effect", *interaction).rows
    return Answer([row | dict(zip(("interval_low", "interval_high"), result.interval, strict=True))], result)


def _compared(name: str, first: "pd.DataFrame", second: "pd.DataFrame", keywords: dict[str, Any]) -> Answer:
    if "weights" in keywords or "categorical" in keywords:
        raise InfoscapeError(f"{name} takes neither --weights nor --categorical. Leave them out.")
    value = getattr(isc, name)(first, second, **_only(keywords, "estimator", "base"))
    return Answer([{"value": value, "units": "bits" if keywords["base"] == 2 else "nats"}], None)


def _autoencoder(table: "pd.DataFrame", keywords: dict[str, Any], nonlinear: bool, bottleneck: int | None) -> Answer:
    own: dict[str, Any] = {"nonlinear": nonlinear, "outputs": keywords.get("target"), "bottleneck": bottleneck}
    result = isc.autoencoder_correlation(table, **own, **_only(keywords, "categorical", "weights"))
    rows = _pairs({result.matrix_name.lower(): result.matrix, "pearson": result.pearson})
    return Answer(rows, result, {"bottleneck": result.bottleneck})


def _integrated(table: "pd.DataFrame", keywords: dict[str, Any]) -> Answer:
    result = isc.integrated_correlation(table, **_only(keywords, "categorical", "weights"))
    rows = _pairs({name: getattr(result, name) for name in ("strength", "monotonicity", "pearson")})
    if not (rows := [row for row in rows if row["y"] in keywords.get("target", table)]):
        raise InfoscapeError("integrated_correlation needs a target of numbers that vary.")
    return Answer(rows, result)


def _pairs(matrices: dict[str, "pd.DataFrame"]) -> list[dict[str, Any]]:
    """One row for each cell off the diagonal."""
    first = next(iter(matrices.values()))
    return [
        {"x": x, "y": y} | {name: matrix.at[x, y] for name, matrix in matrices.items()}
        for x in first.index
        for y in first.columns
        if x != y
    ]
