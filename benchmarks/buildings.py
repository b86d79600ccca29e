"""Rating and planning at scale, and savings beside physics. Run: python -m benchmarks.buildings DATA"""

import time
from importlib.resources import files

import numpy as np
import pandas as pd

import casecast
from benchmarks.common import arguments, in_new_process, register, run_steps, timed
from casecast.simulation import simulated_homes

MEASURES = files("casecast.buildings") / "measures.toml"
WALLS = {
    "measures": {"walls": {"set": {"wall_u": 0.2}, "where": {"wall_u": {"above": 0.6}}, "fixed_cost": 1}}
}
DEGREE_KILOHOURS = 2100 * 24 / 1000  # Ireland has about 2,100 heating degree-days below 15.5 °C
IRISH_SURVEY = (
    "CountyName,DwellingTypeDescr,Year_of_Construction,GroundFloorArea(sq m),NoStoreys,MainSpaceHeatingFuel,"
    "UValueWall,UValueRoof,UValueFloor,UValueWindow,UvalueDoor,WallArea,RoofArea,FloorArea,WindowArea,DoorArea,"
    "HSMainSystemEfficiency"
).split(",")
TASKS = {
    "ie_ber": ("EnergyRating", "BerRating", IRISH_SURVEY),
    "ie_dublin": (
        "energy_rating",
        "energy_value",
        ["no_storeys", "floor_area", "roof_area", "wall_area"],
    ),
    "en_norwich": (
        "CURRENT_ENERGY_RATING",
        None,
        ["PROPERTY_TYPE", "BUILT_FORM", "AGE_BAND_CLEAN", "TOTAL_FLOOR_AREA"],
    ),
    "fr_national": (
        "etiquette_dpe",
        "conso_ep_m2",
        ["type_batiment", "surface_habitable_logement", "departement"],
    ),
}


def beside_catboost(options):
    """On the test rows, from at most 12,000 certificates; one thread each (install catboost first)"""
    from catboost import CatBoostClassifier

    def ours(train, test, label, rating, features):
        frame = casecast.Rater(label, rating, features).fit(train).rate(test).frame
        return grades(frame["label"]), frame.filter(regex="^p_").to_numpy()

    def theirs(train, test, label, rating, features):
        coded = pd.concat([train, test])[features].apply(
            lambda c: c if c.dtype.kind in "if" else pd.factorize(c)[0]
        )
        model = CatBoostClassifier(verbose=False, thread_count=1, allow_writing_files=False)
        p = np.zeros((len(test), 7))
        model.fit(coded[: len(train)], grades(train[label]))
        p[:, model.classes_] = model.predict_proba(coded[len(train) :])
        return p.argmax(axis=1), p

    for name, task in TASKS.items():
        train, test = register(options, name)
        train, truth = train.sample(min(len(train), 12_000), random_state=0), grades(test[task[0]])
        for rater, work in ("casecast", ours), ("CatBoost", theirs):
            (label, p), seconds = timed(work, train, test, *task)
            score = ((p.cumsum(axis=1) - (truth[:, None] <= np.arange(7))) ** 2).sum(axis=1).mean()
            yield {
                "register": name,
                "rater": rater,
                "accuracy": np.mean(label == truth),
                "distance": np.abs(label - truth).mean(),
                "rps": score,
                "seconds": seconds,
            }


def grades(labels):
    return labels.str[0].map(ord).to_numpy() - ord("A")


def whole_city(options):
    """Train on all of ie_dublin and rate its homes, from the file"""
    path = str(options.data / "buildings" / "ie_dublin.csv.gz")
    for jobs in 1, 2:
        rater = f"Rater('energy_rating', 'energy_value', ignore=['group', 'split'], n_jobs={jobs})"
        seconds, _, peak = in_new_process(
            "from casecast import Rater", f"{rater}.fit({path!r}).rate({path!r})"
        )
        yield {"threads": jobs, "seconds": seconds, "peak MB": peak}


def large_plan(options):
    """Plan 10,000 Dublin homes with the six example measures, for 20 million; one thread"""
    train, test = register(options, "ie_dublin")
    homes = test[test["floor_area"] > 0].head(10_000)
    started = time.perf_counter()
    rater = casecast.Rater(
        "energy_rating", "energy_value", list(train.columns.drop(["energy_rating", "energy_value"]))
    )
    rater.fit(train.sample(50_000, random_state=0))
    yield {"step": "fit on 50,000", "seconds": time.perf_counter() - started}
    for goal in "energy", "labels":
        plan, seconds = timed(lambda goal=goal: casecast.plan(rater, homes, MEASURES, 20e6, goal=goal))
        rivals = {name: value / plan.value for name, value in plan.rivals.items()}
        greedy = 1 - plan.packing.greedy_value / plan.packing.bound
        yield {"step": goal, "seconds": seconds, "greedy's gap": greedy, "gap": plan.gap, **rivals}


def wall_insulation(options):
    """ie_ber: the saving from walls of U 0.2, over change in U x area x degree-hours / efficiency"""
    train, test = register(options, "ie_ber")
    rater = casecast.Rater("EnergyRating", "BerRating", IRISH_SURVEY).fit(train)
    saved = casecast.plan(rater, test, WALLS, len(test)).frame.query("measures != ''")["energy_saved"]
    homes = test.loc[saved.index]
    physics = (
        (homes["UValueWall"] - 0.2)
        * homes["WallArea"]
        * DEGREE_KILOHOURS
        / homes["HSMainSystemEfficiency"]
        * 100
    )
    yield {
        "homes": len(homes),
        "median kWh": saved.median(),
        "physics": physics.median(),
        "median ratio": (saved / physics).median(),
    }


def ranges_of_savings(options):
    """Simulated homes, whose true savings are known: what the 80% range holds"""
    for certificates in 300, 2000, 20_000:
        homes = simulated_homes(2000, seed=12)
        rater = casecast.Rater("label", "kwh_m2").fit(simulated_homes(certificates, seed=11))
        rows = casecast.plan(rater, homes, WALLS, len(homes)).frame.query("measures != ''")
        homes = homes.loc[rows.index]
        true = 62 * (homes["wall_u"] - 0.2) * homes["wall_area"] / (homes["boiler_efficiency"] / 100)
        held = true.between(rows["energy_saved_low"], rows["energy_saved_high"]).mean()
        yield {
            "certificates": certificates,
            "median ratio": np.median(rows["energy_saved"] / true),
            "held": held,
        }


def label_ranges(options):
    """What the 90% range of labels holds on the test rows"""
    for name, (label, rating, features) in TASKS.items():
        train, test = register(options, name)
        rated = casecast.Rater(label, rating, features).fit(train).rate(test).frame
        truth = test[label].str[0]
        widths = rated["label_worst"].map(ord) - rated["label_best"].map(ord) + 1
        yield {
            "register": name,
            "held": truth.between(rated["label_best"], rated["label_worst"]).mean(),
            "classes wide": widths.mean(),
            "F and G": (truth >= "F").sum(),
            "expected": rated["chance_f_or_g"].sum(),
            "by counting labels": (rated["label"] >= "F").sum(),
            "unusual": pd.Series(rated["unusual"] != "").mean(),
        }


if __name__ == "__main__":
    run_steps(
        [beside_catboost, label_ranges, wall_insulation, ranges_of_savings, large_plan, whole_city],
        arguments(__doc__),
    )
