"""Keep continuous conditions from crowding the cells of a question about a target."""

from dataclasses import replace

from infoscape.api.preparation import Question
from infoscape.data.columns import make_column
from infoscape.data.prognosis import prognostic_scores
from infoscape.errors import listing
from infoscape.estimators.binned import finest_bins, supported_bins
from infoscape.estimators.blas import serial_blas
from infoscape.inference.nulls import strata_of

ROWS_PER_CONDITION = 5


def condensed(question: Question) -> Question:
    """With scores in place of the continuous conditions, if the bins of those would multiply the cells too far."""
    dataset, roles = question.dataset, question.roles
    crowd = [j for j in roles.given if dataset.columns[j].kind == "continuous"]
    can_be_fitted = roles.target and 2 <= len(crowd) <= dataset.n_rows / ROWS_PER_CONDITION
    if not can_be_fitted or supported_bins(dataset, roles, 1) >= finest_bins(dataset):
        return question
    question.expand_rows()
    dataset, classes = question.dataset, [j for j in roles.given if j not in crowd]
    with serial_blas:
        scores, names = prognostic_scores(dataset, roles, strata_of(dataset, classes)), dataset.names(crowd)
    if not scores:  # the target is constant within strata
        return question
    free = (name for n in range(len(dataset.columns) + len(scores)) if (name := _name(n)) not in dataset.lookup)
    added = [make_column(next(free), score, False, None).as_numbers() for score in scores]
    note = (
        f"Bins of {listing(names)} would leave too few rows in a cell, so the condition is what they predict about "
        f"the target: {listing(column.name for column in added)}."
    )
    return replace(
        question,
        dataset=dataset.with_columns([*dataset.columns, *added]),
        roles=roles._replace(given=(*classes, *range(len(dataset.columns), len(dataset.columns) + len(added)))),
        left_out=question.left_out | dict.fromkeys(names, "given, through the covariate score"),
        notes=[*question.notes, note],
    )


def _name(index: int) -> str:
    return f"covariate score {index + 1}" if index else "covariate score"
