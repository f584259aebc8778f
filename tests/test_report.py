"""What `analyze` finds, and its report in a browser."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import infoscape as isc
from infoscape.cli.main import run
from infoscape.report.findings import Jury
from infoscape.report.planning import Plan

NAMES = ["</script><script>alert(1)</script>", "=1+1", "$a_b$", "[red]<b>", "血圧"]


@pytest.fixture
def analyze(tmp_path, capsys):
    def findings_of(table, *options):
        pd.DataFrame(table).to_csv(tmp_path / "table.csv", index=False)
        words = ["analyze", str(tmp_path / "table.csv"), "--out", str(tmp_path / "report.html"), "--format", "json"]
        assert run([*words, *options]) == 0
        return json.loads(capsys.readouterr().out)

    return findings_of


def named(result, kind):
    return [line.split(": ")[0] for found in result["findings"] if found["kind"] == kind for line in found["examples"]]


@pytest.mark.parametrize("options", [[], ["--target", "2"]])
def test_noise_shows_nothing(analyze, options, rng):
    result = analyze(
        {**dict(enumerate(rng.normal(size=(3, 200)))), "c": rng.choice(list("xyz"), 200)},
        *options,
        "--permutations",
        "199",
    )
    assert result["verdict"].startswith("Nothing was found")
    assert not result["findings"]


def test_only_an_interaction_is_called_one(analyze):
    a, b, c, d, percentile = np.indices((2, 2, 2, 2, 100)).reshape(5, -1)  # each cell gets its expected counts
    y = percentile + 0.5 < 100 / (1 + np.exp(3 - 2 * (a + b + (c ^ d))))
    table = pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "y": y}).sample(frac=1, random_state=0)
    result = analyze(table, "--target", "y")
    assert sorted(named(result, "dependence")) == ["a", "b"]
    assert named(result, "interaction") == ["c and d"]


def test_structure_finer_than_the_bins_is_caught(analyze, rng):
    x = rng.permutation(1000) + rng.random(1000)
    result = analyze(
        {"x": x, "y": x % 100 + rng.normal(size=1000), "z": rng.random(1000)},
        "--max-order",
        "2",
        "--permutations",
        "99",
    )
    assert named(result, "dependence") == ["x and y"]
    assert "only by nearest neighbours" in result["findings"][0]["statement"]
    assert "isc.integrated_correlation(table['x'], table['y'])" in result["code"]


@pytest.mark.parametrize("options", [[], ["--target", "z"]])
def test_synergy_finer_than_the_bins_is_caught(analyze, options, rng):
    x, y = rng.random((2, 700))
    result = analyze({"x": x, "y": y, "z": 4 * (x + y) % 1}, *options, "--permutations", "199")
    assert named(result, "synergy") == ["x and y" if options else "x, y and z"]
    assert "only by nearest neighbours" in result["findings"][-1]["statement"]


def test_redundancy_needs_three_dependent_pairs(rng):
    table = rng.normal(size=(300, 4)) + 3 * rng.normal(size=(300, 1)) * [1, 1, 1, 0]
    pairs = isc.scan(table, "mutual_information", permutations=39)
    triples = isc.scan(table, "o_information", 3, direction="both", permutations=39)
    lucky = replace(triples, table=triples.table.assign(p_familywise=0.001, value=1.0))
    assert Jury([pairs, lucky]).judge("triples", lucky).significant["subset"].tolist() == [(0, 1, 2)]


@pytest.mark.filterwarnings("ignore::infoscape.InfoscapeWarning")
def test_the_python_reproduces_the_findings(analyze, rng):
    a, b = rng.integers(3, size=(2, 300))
    table = {"id": range(300), "a": a, "b": b, "y": np.where(rng.random(300) < 0.2, a, b), "junk": [*range(299), "x"]}
    options = [
        "--columns",
        "1,b",
        "--target",
        "y",
        "--categorical",
        "a",
        "--bins",
        "3",
        "--units",
        "nats",
        "--seed",
        "4",
    ]
    result, session = analyze(table, *options), {}
    exec("\n".join(["import infoscape as isc", *result["code"]]), session)
    best = session["pairs"].table.iloc[0]
    assert result["findings"][0]["examples"][0].startswith(f"b: mutual information {best['value']:.3g} nats")
    assert result == analyze(table, *options, "--jobs", "1")


def test_a_small_budget_is_kept_and_what_it_cost_is_said(rng):
    table = rng.integers(3, size=(1000, 400))
    table[:, :100] //= 2
    plan = Plan(table, {}, 0.5, None)
    (pairs,) = plan.searches
    assert pairs.keywords["permutations"] == 199
    assert min(pairs.keywords["columns"]) >= 100
    assert re.search(r"most varied of 400 columns.*Interactions of 3 columns: about", " ".join(plan.left_out))


def test_time_series_and_tiny_tables_come_with_a_caution(analyze, rng):
    walks = analyze(rng.normal(size=(300, 2)).cumsum(axis=0), "--permutations", "99")
    assert not walks["findings"]
    assert "a random walk" in walks["left_out"][0]
    assert "as in a time series" in walks["left_out"][1]
    tiny = analyze({name: rng.choice(list("pqrstu"), 18) for name in "ab"}, "--permutations", "99")
    assert not tiny["findings"]
    assert "undersampled" in tiny["left_out"][0]


def test_columns_that_cannot_be_used_are_named_and_spare_the_rest(analyze, rng):
    a, postcode = rng.integers(3, size=300), rng.integers(200, size=300).astype(str)
    sparse = np.where(np.arange(300) % 5, np.nan, rng.integers(2, size=300))
    result = analyze({"a": a, "b": a > 0, "postcode": np.char.add("Z", postcode), "sparse": sparse}, "--max-order", "2")
    assert named(result, "dependence") == ["a and b"]
    assert any("left out 'postcode', 'sparse'" in note for note in result["left_out"])
    assert "land = isc.landscape(table, 2, columns=['a', 'b'])" in result["code"]


def test_an_interaction_among_too_many_pairs_is_found_by_screening(analyze, rng):
    genotypes = rng.integers(2, size=(600, 400))
    table = (
        pd.DataFrame(genotypes).add_prefix("g").assign(y=genotypes[:, 7] ^ genotypes[:, 300] ^ (rng.random(600) < 0.2))
    )
    result = analyze(table, "--target", "y", "--budget", "1", "--max-order", "2", "--permutations", "39")
    assert named(result, "interaction") == ["g7 and g300"]
    assert any("most synergy were tested" in note for note in result["left_out"])


def test_gametes(analyze, public_table):
    result = analyze(public_table("gametes_2way_20snp.tsv"), "--target", "class")
    assert (named(result, "interaction"), named(result, "dependence")) == (["P1 and P2"], [])


def test_only_a_report_is_replaced_unasked(tmp_path, capsys):
    assert run(["scan", "example:iris", "--out", str(tmp_path / "hits")]) == 0
    words, page = ["report", str(tmp_path / "hits"), "--out", str(tmp_path / "r.html")], tmp_path / "r.html"
    page.write_text("<p>A thesis</p>")
    assert (run(words), page.read_text()) == (2, "<p>A thesis</p>")
    assert (run([*words, "--overwrite"]), run(words)) == (0, 0)
    assert "These hits were not tested" in capsys.readouterr().out
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hits", "r.html"]


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        yield browser.new_page(offline=True)
        browser.close()


def test_the_report_works_offline_in_a_browser(analyze, page, tmp_path, rng):
    common, flip = rng.normal(size=400), rng.choice([-1, 1], 400)
    columns = [*(common + rng.normal(size=(3, 400)) / 2), flip, flip * common]
    analyze(dict(zip(NAMES, columns, strict=True)), "--max-order", "3", "--permutations", "199")
    address, requests, faults = (tmp_path / "report.html").as_uri(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.goto(address)
    assert page.locator("figure .plot-container").count() == page.locator("figure").count() >= 8
    assert page.locator("h2").first.inner_text() == "Findings"

    network, box = page.locator("figure").first, page.locator(".table").first
    assert all(name in box.inner_text() for name in NAMES)
    assert {*NAMES[1:], "</script><scrip…/script>"} <= {
        text.strip() for text in network.locator("text").all_text_contents()
    }

    def values():
        return list(map(float, box.locator("tbody tr:visible td:nth-child(3)").all_inner_texts()))

    listed = values()
    for is_falling in (False, True):
        box.get_by_role("button", name="value").click()
        assert values() == sorted(listed, reverse=is_falling)
    box.get_by_label("Filter rows").fill("血圧")
    assert len(values()) == 4

    scatter = page.locator("figure .js-plotly-plot").nth(1)
    whole, area = scatter.evaluate("plot => [...plot.layout.xaxis.range]"), scatter.locator(".nsewdrag")
    area.drag_to(area, source_position={"x": 50, "y": 50}, target_position={"x": 150, "y": 150}, force=True, steps=5)
    assert np.ptp(scatter.evaluate("plot => plot.layout.xaxis.range")) < np.ptp(whole) / 2
    with page.expect_download() as download:
        scatter.locator(".modebar-btn").first.click()
    assert download.value.path().read_text(encoding="utf-8").startswith("<svg")
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [address]
    assert not faults
