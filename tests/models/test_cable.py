import numpy as np
import pandas as pd
import pytest
from scipy.optimize import lsq_linear
from sklearn.metrics import mean_absolute_percentage_error
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from casecast import CasecastError
from casecast.models import LSSVR, CableClassifier, CableRegressor, ahp_weights

# Table 5 of Tchomté et al. (2019): seven cases, the new one, and the experts' weights.
TABLE_5 = np.array(
    [
        [16679, 16391, 63, 62, 0, 1, 45, 45, 0, 0, 30, 9, 6, 0],
        [16924, 16649, 57, 56, 0, 1, 22, 22, 0, 0, 31, 15, 7, 0],
        [15999, 16624, 53, 52, 0, 0, 58, 58, 0, 1, 27, 25, 12, 1],
        [14404, 15765, 41, 40, 0, 0, 77, 76, 0, 1, 41, 40, 21, 1],
        [18036, 18557, 83, 82, 0, 1, 103, 111, 0, 1, 19, 30, 25, 3],
        [18504, 19259, 82, 82, 0, 1, 130, 130, 0, 1, 15, 10, 28, 0],
        [19409, 19883, 115, 114, 0, 1, 127, 126, 0, 1, 10, 20, 24, 0],
        [18602, 19901, 81, 82, 0, 1, 99, 114, 0, 1, 18, 25, 26, 2],
    ]
)
PAPER_WEIGHTS = [
    0.185,
    0.11,
    0.14,
    0.09,
    0.093,
    0.057,
    0.048,
    0.056,
    0.049,
    0.044,
    0.043,
    0.036,
    0.024,
    0.015,
]
ALL_CASES = {"k": None, "threshold": -1.0, "clusters": 1}


@pytest.fixture
def curved():
    x = np.random.default_rng(0).uniform(-2, 2, (600, 3))
    return x, 10 + np.abs(x[:, 0]) * 3 + x[:, 1]


@parametrize_with_checks([CableRegressor(), CableClassifier(), LSSVR()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


class TestRetrieve:
    def test_the_papers_table_scaled_and_unscaled(self):
        def cosines(scaling):
            model = CableRegressor(weights=PAPER_WEIGHTS, scaling=scaling, **ALL_CASES).fit(
                TABLE_5, np.arange(8)
            )
            found = model.retrieve(TABLE_5[-1:])
            return found.similarity[0][np.argsort(found.cases[0])][:7]

        np.testing.assert_allclose(
            cosines("minmax"), [0.767, 0.736, 0.791, 0.461, 0.985, 0.977, 0.964], atol=6e-4
        )
        assert cosines("none").min() > 0.999

    def test_clustering_each_query_finds_the_papers_cluster(self):
        model = CableRegressor(
            None, threshold=0.4, weights=PAPER_WEIGHTS, scaling="minmax", cluster_each_query=True, clusters=2
        )
        cases = model.fit(TABLE_5[:7], np.arange(7)).retrieve(TABLE_5[-1:]).cases[0]
        assert set(cases[cases >= 0] + 1) == {5, 6, 7}

    def test_it_agrees_with_brute_force_across_batches(self):
        x, weights = np.random.default_rng(0).normal(size=(6300, 5)), np.arange(1, 6)
        model = CableRegressor(
            10, threshold=-1.0, weights=weights, scaling="none", clusters=1, revise="never"
        )
        found = model.fit(x[300:], x[300:, 0]).retrieve(x[:300])
        scaled = x * np.sqrt(weights)
        distances, cases = (
            NearestNeighbors(n_neighbors=10, metric="cosine").fit(scaled[300:]).kneighbors(scaled[:300])
        )
        np.testing.assert_array_equal(found.cases, cases)
        np.testing.assert_allclose(found.similarity, 1 - distances)

    def test_the_threshold_and_the_cluster_both_limit_the_cases(self, curved):
        x, y = curved
        found = CableRegressor(None, threshold=0.9, clusters=1).fit(x, y).retrieve(x[:5])
        assert np.nanmin(found.similarity) > 0.9
        assert (found.cases == -1).any()
        apart = x + 20 * (np.arange(600) % 2)[:, None]
        cases = CableRegressor(None, threshold=-1.0, clusters=2).fit(apart, y).retrieve(apart[:1]).cases[0]
        assert set(cases[cases >= 0]) == set(range(0, 600, 2))

    def test_learned_weights_pass_over_noise(self, curved):
        weights = CableRegressor().fit(curved[0], curved[0] @ [3, 1, 0]).weights_
        assert weights[0] > 2 * weights[1] > 8 * weights[2]

    def test_ordinal_nominal_and_missing_attributes(self):
        random = np.random.default_rng(0)
        grade, fuel, area = (
            random.integers(3, size=400),
            random.integers(3, size=400),
            random.uniform(size=400),
        )
        table = pd.DataFrame(
            {
                "grade": np.array(["poor", "fair", "good"])[grade],
                "fuel": np.array(["gas", "oil", "wood"])[fuel],
                "area": area,
            }
        )
        truth = 2.0 * grade + np.array([0, 5, 1])[fuel] + area
        table.loc[:20, "area"], table.loc[10:30, "fuel"] = np.nan, None
        model = CableRegressor(ordinal={"grade": ["poor", "fair", "good"]}).fit(table[:350], truth[:350])
        assert np.abs(model.predict(table[350:]) - truth[350:]).mean() < 0.15
        assert model.explain(table[-1:])[0].formula["grade"] == pytest.approx(2, abs=0.3)
        unseen, absent = (model.predict(table[-1:].assign(fuel=value)) for value in ("peat", None))
        assert unseen == absent


class TestReuse:
    @pytest.mark.parametrize("intercept", [True, False])
    def test_least_squares_is_exact_and_the_swarm_comes_close(self, curved, intercept):
        x, y = curved[0][:40] + 1, curved[1][:40]
        design = np.column_stack([x, np.full(40, intercept)])
        expected = np.linalg.lstsq(design, y)[0]
        for settings, tolerance in ({"shrinkage": 0}, 1e-8), ({"reuse": "swarm"}, 0.02):
            model = CableRegressor(intercept=intercept, revise="never", **ALL_CASES, **settings).fit(x, y)
            np.testing.assert_allclose(model.explain(x[:1])[0].formula, expected, atol=tolerance)

    def test_the_swarm_keeps_bounded_weights(self, curved):
        x = curved[0][:40]
        y = x @ [2, -1, 0.3]
        model = CableRegressor(
            reuse="swarm", bounds=(0, 1), intercept=False, revise="never", **ALL_CASES
        ).fit(x, y)
        np.testing.assert_allclose(model.explain(x[:1])[0].formula[:3], lsq_linear(x, y, (0, 1)).x, atol=0.01)

    @pytest.mark.parametrize(("rule", "expected"), [("majority", 3), ("vote", 2), ("class_mean", 1)])
    def test_the_three_copying_rules(self, rule, expected):
        angles = np.arccos([0.99, 0.9, 0.9, 0.3, 0.3, 0.3])
        x, y = np.column_stack([np.cos(angles), np.sin(angles)]), [1, 2, 2, 3, 3, 3]
        settings = {"reuse": rule, "weights": [1, 1], "scaling": "none", **ALL_CASES}
        for model in CableClassifier(**settings), CableRegressor(revise="never", **settings):
            assert model.fit(x, y).predict([[1, 0]]) == [expected]

    def test_local_formulas_follow_a_bend(self, curved):
        x, y = curved
        assert (
            np.abs(CableRegressor(revise="never").fit(x[:500], y[:500]).predict(x[500:]) - y[500:]).mean()
            < 0.35
        )


class TestReviseAndRetain:
    def test_revision_rescues_a_poor_rule_and_leaves_a_perfect_one(self, curved):
        x, y = curved

        def outcome(y, **settings):
            found = CableRegressor(30, **settings).fit(x[:500], y[:500]).explain(x[500:])
            errors = [
                np.abs([getattr(each, part) for each in found] - y[500:]).mean()
                for part in ("reuse", "prediction")
            ]
            return *errors, np.mean([each.revised for each in found])

        for reviser in None, SVR(C=100):
            reused, revised, _ = outcome(y, reuse="majority", reviser=reviser)
            assert revised < 0.7 * reused
        assert outcome(x @ [1, 2, 3], shrinkage=0)[2] == 0
        assert outcome(y, revise="paper")[2] > 0.9

    def test_an_explanation_adds_up(self, curved):
        x, y = curved
        table = pd.DataFrame(x, columns=list("abc"))
        model = CableRegressor().fit(table[:500], y[:500])
        for row, each in enumerate(model.explain(table[500:505]), 500):
            np.testing.assert_allclose(each.shares.sum(axis=1), each.similarity)
            np.testing.assert_array_equal(each.solutions, y[each.cases])
            assert each.formula[["a", "b", "c"]] @ x[row] + each.formula["(intercept)"] == pytest.approx(
                each.reuse
            )
            assert each.prediction == pytest.approx(model.predict(table[row : row + 1])[0])

    def test_retained_cases_are_used_and_the_oldest_make_room(self, curved):
        x, y = curved
        model = CableRegressor(max_cases=300, revise="never").fit(x[:300], y[:300])
        weights = model.weights_
        model.partial_fit(x[300:], y[300:] + 100)
        assert model.weights_ is weights
        assert model.retrieve(x[450:451]).cases[0, 0] == 450
        assert min(each.cases.min() for each in model.explain(x[:50])) >= 300
        assert np.abs(model.predict(x[:50]) - y[:50] - 100).mean() < 0.5

    def test_a_classifier_retains_a_new_class(self, curved):
        x = curved[0]
        model = (
            CableClassifier(5).fit(x, np.where(x[:, 0] > 0, "b", "c")).partial_fit(x[:20] + 30, ["a"] * 20)
        )
        assert list(model.predict([[30, 30, 30], [1.5, 0, 0], [-1.5, 0, 0]])) == ["a", "b", "c"]
        assert set(model.explain([[1.5, 0, 0]])[0].solutions) == {"b"}


@pytest.mark.parametrize(
    "settings",
    [
        {"k": 0},
        {"k": 2.5},
        {"threshold": 1.5},
        {"weights": [1, 2]},
        {"weights": [1, -1, 1]},
        {"reuse": "guess"},
        {"bounds": (0, 1)},
        {"nominal": ["fuel"]},
        {"shrinkage": -1},
    ],
    ids=str,
)
def test_an_impossible_setting_is_named(curved, settings):
    with pytest.raises(CasecastError, match=f"{next(iter(settings))}|fuel"):
        CableRegressor(**settings).fit(*curved)


class TestAhp:
    def test_a_consistent_expert_gives_the_ratios_back(self):
        weights = np.array([0.5, 0.25, 0.15, 0.1])
        result = ahp_weights(np.where(np.triu(np.ones((4, 4)), 1), weights[:, None] / weights, np.nan))
        np.testing.assert_allclose(list(result.weights.values()), weights)
        assert result.consistency_ratio == pytest.approx(0, abs=1e-12)

    def test_the_ratio_agrees_with_the_principal_eigenvalue(self):
        matrix = np.array([[1, 3, 5], [1 / 3, 1, 3], [1 / 5, 1 / 3, 1]])
        result = ahp_weights(matrix)
        np.testing.assert_allclose(list(result.weights.values()), [0.633, 0.260, 0.106], atol=1e-3)
        assert result.consistency_ratio == pytest.approx(
            (np.linalg.eigvals(matrix).real.max() - 3) / 2 / 0.58, abs=1e-3
        )

    def test_experts_join_by_geometric_mean(self):
        result = ahp_weights({"A": [[1, 8], [1 / 8, 1]], "B": [[1, 0.5], [2, 1]]})
        assert result.weights == pytest.approx({0: 2 / 3, 1: 1 / 3})

    def test_an_inconsistent_expert_is_told_the_worst_judgement(self):
        weights = pd.Series([8, 4, 2, 1, 1], list("abcde"))
        matrix = pd.DataFrame(np.divide.outer(*[weights.to_numpy()] * 2), weights.index, weights.index)
        matrix.loc["a", "d"], matrix.loc["d", "a"] = 1 / 5, 5
        with pytest.raises(
            CasecastError,
            match=r"of B are inconsistent.*first: 'a' against 'd' is 0.2 where the others imply 8",
        ):
            ahp_weights({"B": matrix})

    @pytest.mark.parametrize(
        ("pair", "message"), [((12, np.nan), "Saaty"), ((np.nan, np.nan), "not compared"), ((3, 3), "mirror")]
    )
    def test_faulty_entries(self, pair, message):
        with pytest.raises(CasecastError, match=message):
            ahp_weights([[1, pair[0]], [pair[1], 1]])


@pytest.mark.parametrize(("dropped", "limit"), [("^$", 0.002), ("^(RT|Reg)_", 0.0284)])
def test_the_papers_split_of_new_england(real_data, dropped, limit):
    table = pd.read_csv(real_data / "series/new_england_daily.csv.gz", index_col="time").fillna(0)
    y = table.pop("System_Load")
    x = table.loc[:, ~table.columns.str.match(dropped)]
    assert (
        mean_absolute_percentage_error(y[822:], CableRegressor().fit(x[:822], y[:822]).predict(x[822:]))
        < limit
    )


def test_cases_that_made_room_leave_the_reviser_too(curved):
    x, y = curved[0][:120], curved[1][:120]
    model = CableRegressor(max_cases=120, revise="always").fit(x, y).partial_fit(x, y + 100)
    assert np.abs(model.predict(x) - y - 100).mean() < 0.5


@pytest.mark.parametrize("scaling", ["standard", "minmax", "none", "centre"])
@pytest.mark.parametrize(
    "disguise", [lambda x: x + 1e5, lambda x: x * 1e8, lambda x: pd.DataFrame(x).astype(str)]
)
def test_a_straight_line_is_found_in_any_disguise(curved, scaling, disguise):
    x, y = disguise(curved[0]), curved[0] @ [1, 2, 3]
    model = CableRegressor(scaling=scaling, revise="never").fit(x[:500], y[:500])
    assert np.abs(model.predict(x[500:]) - y[500:]).mean() < 0.01


def test_unknown_levels_are_refused_where_they_would_be_lost():
    table = pd.DataFrame({"grade": list("abab"), "fuel": list("xxyy")})
    model = CableRegressor(ordinal={"grade": ["a", "b"]}, weights=ahp_weights([[1, 3], [1 / 3, 1]])).fit(
        table, [1, 2, 3, 4]
    )
    assert list(model.weights_) == [0.75, 0.25]
    with pytest.raises(CasecastError, match="ordinal levels"):
        model.predict(table.assign(grade="B"))
    with pytest.raises(CasecastError, match="new category 'z'"):
        model.partial_fit(table.assign(fuel="z"), [1, 2, 3, 4])


@pytest.mark.parametrize("estimator", [CableRegressor, LSSVR])
@pytest.mark.parametrize("rows", [np.r_[:200, :200], np.random.default_rng(0).integers(200, size=300)])
def test_copies_of_rows_do_not_mislead_the_tuning(estimator, rows):
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 6))
    y = X[:, :3].sum(axis=1) + random.normal(0, 1.5, 500)
    copied, clean = (
        estimator().fit(X[each], y[each]).score(X[200:], y[200:]) for each in (rows, np.unique(rows))
    )
    assert copied > clean - 0.06
