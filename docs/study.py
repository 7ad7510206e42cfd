"""The closed-loop figures of the docs: `python docs/study.py FOLDER [VARIANT...]`.

Every variant drives the same seeds. Results are kept in FOLDER, which must be emptied after a
change. The last two need FOLDER/tuned and FOLDER/tuned_warped, trained as style.md says.
"""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import bootstrap

from drivor_ros.core.camera import read_rig
from drivor_ros.core.parallel import map_jobs
from drivor_ros.evaluation.plots import png
from drivor_ros.pipeline.configuration import resolve_settings
from drivor_ros.settings.styles import STYLES
from drivor_ros.sim.episodes import Trial, run_episode
from drivor_ros.sim.results import summarise
from drivor_ros.sim.sensors import default_rig

DOCS = Path(__file__).parent
SEEDS = range(500_000, 500_100)  # used neither in training nor in tuning
FIGURES = {
    "success": lambda episodes: 100 * np.mean([e["outcome"] == "success" for e in episodes]),
    "speed": lambda episodes: np.mean([e["speed"] for e in episodes]),
    "time gap": lambda episodes: np.mean([e["time_gap"] for e in episodes if e["time_gap"]]),
    "jerk": lambda episodes: np.mean([e["jerk"] for e in episodes]),
    "jump p95": lambda episodes: np.percentile(np.hstack([e["jumps"] or 0 for e in episodes]), 95),
}


def variants(folder):
    def trial(driver="planner", rig=None, calibrated=True, **values):
        """Made on demand, since a fine-tuned checkpoint may not exist yet."""
        sources, rig = [{"checkpoint": "demo", **values}], rig or default_rig()
        return lambda: Trial(driver, resolve_settings(sources), rig, calibrated=calibrated)

    altered = read_rig(DOCS / "altered_rig.json")

    def tuned(name):
        return trial(rig=altered, checkpoint=str(folder / name))

    return {
        "balanced": trial(),
        "argmax": trial(steadiness=0),
        "search": trial(search=True),
        **{driver: trial(driver) for driver in ("expert", "constant-velocity", "blind")},
        **{style: trial(style=style) for style in ("cautious", "comfortable", "assertive")},
        "unwarped": trial(rig=altered, calibrated=False),
        "warped": trial(rig=altered),
        "fine-tuned": tuned("tuned"),
        "warped-and-fine-tuned": tuned("tuned_warped"),
    }


def difference(figure, episodes, reference):
    """With its 95% interval, by resampling whole seeds."""

    def statistic(seeds):
        return figure([episodes[k] for k in seeds]) - figure([reference[k] for k in seeds])

    seeds = np.arange(len(episodes))
    options = {"vectorized": False, "n_resamples": 1000, "method": "percentile", "rng": 0}
    low, high = bootstrap([seeds], statistic, **options).confidence_interval
    return f"{statistic(seeds):+.2f} ({low:+.2f} to {high:+.2f})"


def plot_styles(results):
    figure = Figure((6.5, 3.8), layout="constrained")
    axes = figure.subplots()
    for style in STYLES.keys() & results.keys():
        point = [FIGURES[name](results[style]) for name in ("speed", "time gap")]
        axes.plot(*point, "o", color="#0a7cc1")
        axes.annotate(style, point, (6, 4), textcoords="offset points")
    axes.set(xlabel="Progress: mean speed [m/s]", ylabel="Safety: time gap to the car ahead [s]")
    axes.margins(0.25)
    (DOCS / "images/styles.png").write_bytes(png(figure))


def main(folder, *names):
    folder, results = Path(folder), {}
    folder.mkdir(exist_ok=True)
    for name, make_trial in variants(folder).items():
        file = folder / f"{name}.json"
        if not file.exists() and (name in names or not names or name == "balanced"):
            episodes = map_jobs(partial(run_episode, trial=make_trial()), SEEDS, "episode")
            file.write_text(json.dumps(episodes))
        if file.exists():
            results[name] = episodes = json.loads(file.read_text())
            print(f"\n{name}: {summarise(episodes)['outcomes']}; less balanced on the right")
            for title, figure in FIGURES.items():
                paired = difference(figure, episodes, results["balanced"])
                print(f"  {title:9} {figure(episodes):7.3f}  {paired}")
    plot_styles(results)


if __name__ == "__main__":
    main(*sys.argv[1:])
