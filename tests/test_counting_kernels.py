"""Each counting kernel against the oracle, and against the others bit for bit."""

from functools import partial
from itertools import combinations
from math import comb

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import coded, coded_tables

import infoscape as isc
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.tables import raw_columns
from infoscape.estimators.counting import CountModel
from infoscape.kernels.cell_terms import CORRECTIONS
from infoscape.kernels.faces import over_faces, over_members, relabelled_ranks
from infoscape.lattice.measures import MEASURES
from infoscape.lattice.ranks import Block, binomials, face_ranks, unrank


def model_using(layout, table, roles, correction=None, weights=None):
    model = CountModel(Dataset.from_raw(raw_columns(table), weights=weights), roles, correction)
    model._cheapest = lambda *_: (0, getattr(model, layout))
    return model


def some_block(data, n, most_order):
    order = data.draw(st.integers(1, min(n, most_order)))
    start = data.draw(st.integers(0, comb(n, order) - 1))
    return Block.whole(n, order).part(start, start + 40)


def some_roles(data, table):
    n_target, n_given = data.draw(st.integers(0, 1)), data.draw(st.integers(0, 2))
    columns = tuple(range(table.shape[1]))
    return Roles(columns[n_target + n_given :], columns[:n_target], columns[n_target : n_target + n_given])


@given(coded_tables(most_columns=20), st.sampled_from(CORRECTIONS), st.data())
def test_kernels_equal_the_oracle_and_each_other(table, correction, data):
    roles = some_roles(data, table)
    block = some_block(data, len(roles.members), most_order=4)
    models = [model_using(layout, table, roles, correction) for layout in ("_plain", "_planes", "_partitions")]
    plain, *others = (model.entropies(block) for model in models)
    for other in others:
        assert np.array_equal(other.values, plain.values)
        assert np.array_equal(other.alone, plain.alone)
    entropy = partial(oracle.counted_entropy, table, correction=correction)
    for index, subset in list(enumerate(np.array(models[0].roles.members)[block.subsets()]))[::7]:
        expected = [oracle.measure("entropy", entropy, subset, target, roles.given) for target in ((), roles.target)]
        assert plain.values[[0, -1], index] == pytest.approx(expected, abs=1e-9)
        assert plain.alone[index] == oracle.share_alone(table, (*subset, *roles.fixed))


@given(coded_tables(most_levels=40), st.data())
def test_partitions_drop_lone_rows_without_changing_a_sum(table, data):
    weights = np.arange(len(table)) % 3 + 1 if data.draw(st.booleans()) else None
    roles = some_roles(data, table)
    block = some_block(data, len(roles.members), most_order=9)
    deep = model_using("_partitions", table, roles, "schurmann", weights).entropies(block)
    plain = model_using("_plain", table, roles, "schurmann", weights).entropies(block)
    assert np.array_equal(deep.values, plain.values)
    assert np.array_equal(deep.alone, plain.alone)


@pytest.mark.parametrize(("rows", "levels", "order"), [(400, 7, 3), (3000, 20, 3), (500, 4, 4), (130, 2, 6), (9, 3, 3)])
def test_comparing_the_rows_of_small_cells_changes_no_sum(rng, rows, levels, order):
    # Near copies give the high ranks, and skewed columns a mix of small and large cells.
    table = np.minimum(rng.geometric(1.5 / levels, (rows, 45)), levels)
    table = np.where(rng.random(table.shape) < rng.random(45) ** 0.3, table[:, :1], table)
    roles, size = Roles(tuple(range(1, 45)), (0,) * (order == 4)), comb(44, order)
    quick, plain = (model_using(layout, table, roles, "schurmann") for layout in ("_partitions", "_plain"))
    for start in (size // 7, size // 2, size - 1500):
        block = Block.whole(44, order).part(start, start + 1500)
        assert all(map(np.array_equal, quick.entropies(block), plain.entropies(block)))


@given(st.integers(0, 999), st.integers(3, 4), st.booleans())
def test_sorting_rows_by_the_highest_member_changes_no_sum(seed, order, has_gaps):
    rng = np.random.default_rng(seed)
    table = coded(rng, 150, rng.integers(1, 6, 22)).astype(float)
    table[:, 2:][rng.random((150, 20)) < 0.1 * has_gaps] = np.nan
    quick, plain = (model_using(name, table, Roles(tuple(range(2, 22)), (0,), (1,))) for name in ("_planes", "_plain"))
    quick._planes._counting_costs = lambda top, *_: (1, top < seed % 12)
    terms, block = (
        MEASURES["synergy"].formula(order, True).terms,
        Block.whole(20, order).part(max(0, seed - 99), seed + 200),
    )
    assert all(map(np.array_equal, quick.forms(block, terms), plain.forms(block, terms)))


@settings(max_examples=50)
@given(st.integers(0, 999), st.sampled_from(["_plain", "_planes"]), st.sampled_from(["synergy", "o_information"]))
def test_gaps_give_each_subset_its_own_rows(seed, layout, name):
    rng = np.random.default_rng(seed)
    table = coded(rng, 130, rng.integers(2, 5, 12)).astype(float)
    table[:, 2:][rng.random((130, 10)) < 0.1] = np.nan
    model = model_using(layout, table, Roles(tuple(range(2, 12)), (0,), (1,)))
    formula, block = MEASURES[name].formula(3, has_target=True), Block.whole(10, 3).part(seed % 110, seed % 110 + 9)
    forms, rows, _ = model.forms(block, formula.terms)
    subsets = np.array(model.roles.members)[block.subsets()]
    for subset, value, used in zip(subsets, formula.from_terms(forms), rows, strict=True):
        complete = table[~np.isnan(table[:, subset]).any(axis=1)]
        assert used == len(complete)
        assert value == pytest.approx(oracle.measure(name, partial(oracle.counted_entropy, complete), subset, [0], [1]))


@given(st.integers(2, 12), st.data())
def test_passes_between_orders(n, data):
    block, rng = some_block(data, n, most_order=n), np.random.default_rng(n)
    subsets, table, first = block.subsets(), binomials(n, block.order), block.first()
    ranks = {s: r for k in range(n + 1) for r, s in enumerate(sorted(combinations(range(n), k), key=lambda s: s[::-1]))}
    assert [ranks[tuple(subset)] for subset in subsets.tolist()] == list(range(block.start, block.stop))
    faces = [[ranks[tuple(np.delete(subset, j).tolist())] for j in range(block.order)] for subset in subsets]
    assert face_ranks(block).tolist() == faces
    values, labels = rng.integers(-99, 99, 999).astype(float), rng.permutation(n)
    for take_maximum, fold in ((False, np.sum), (True, np.max)):
        assert np.array_equal(over_members(values, first, block.size, take_maximum), fold(values[subsets], axis=1))
        assert np.array_equal(over_faces(values, table, first, block.size, take_maximum), fold(values[faces], axis=1))
    relabelled = relabelled_ranks(labels, table, first, block.size)
    assert relabelled.tolist() == [ranks[tuple(sorted(labels[subset].tolist()))] for subset in subsets]


def test_ranks_pass_64_columns_and_32_bits():
    assert unrank(np.array([comb(5000, 5) - 1]), 5000, 5).tolist() == [[4995, 4996, 4997, 4998, 4999]]
    assert unrank(np.array([comb(100, 98) - 1]), 100, 98).tolist() == [list(range(2, 100))]


@pytest.mark.parametrize("correction", CORRECTIONS)
def test_large_counts_continue_the_table(correction):
    counts = np.array([70_001, 140_000, 3])
    estimator = isc.Binned(correction=correction)
    weighted = isc.entropy([0, 1, 2], weights=counts, estimator=estimator)
    assert weighted == isc.entropy(np.repeat([0, 1, 2], counts), estimator=estimator)
    assert weighted == pytest.approx(-(counts / counts.sum()) @ np.log2(counts / counts.sum()), abs=2e-5)


def test_thousands_of_levels_and_keys_past_64_bits(rng):
    table = rng.integers(0, 3000, (4000, 7))[rng.integers(0, 4000, 9000)]
    land = isc.landscape(table, 7, categorical=True)
    for subset in ([0], [1, 5], list(range(7))):
        assert land.value("entropy", subset) == pytest.approx(oracle.counted_entropy(table, subset), abs=1e-10)
    assert isc.entropy(table, categorical=True, estimator="binned") == land.value("entropy", range(7))


@pytest.mark.parametrize("estimator", [isc.Binned(), isc.Gaussian()])
def test_the_entropies_of_a_run_with_gaps_and_labels_are_those_of_its_subsets(rng, estimator):
    """A dry run asks for them, and the kernels that share work take neither."""
    table = np.where(rng.random((2000, 12)) < 0.02, np.nan, rng.binomial(2, np.linspace(0.01, 0.5, 12), (2000, 12)))
    raw = [column._replace(categorical=j < 2) for j, column in enumerate(raw_columns(table))]
    model = estimator.model(Dataset.from_raw(raw), Roles(tuple(range(12))))
    for whole in (Block.whole(12, 1), Block.whole(12, 2)):
        listed = model.entropies(Block.of(12, whole.subsets()))
        np.testing.assert_array_equal(model.entropies(whole).values, listed.values)
        assert listed.rows.max() < 2000
