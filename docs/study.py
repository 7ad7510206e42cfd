"""The closed-loop figures of the docs: `python docs/study.py FOLDER EPISODES [VARIANT...]`.

Every variant drives the same seeds. Results are kept in FOLDER, so a longer run goes on from a
shorter one.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap

from drivor_ros.core.camera import read_rig
from drivor_ros.pipeline.configuration import resolve_settings
from drivor_ros.sim.campaign import run_episodes
from drivor_ros.sim.results import summarise
from drivor_ros.sim.sensors import WITH_OBJECTS, Tracker
from drivor_ros.sim.sumo import BRAUNSCHWEIG
from drivor_ros.sim.trial import Trial

DOCS = Path(__file__).parent
FIRST_SEED = 500_000  # those from here on are used neither in training nor in tuning
FIGURES = {
    "success": lambda episodes: 100 * np.mean([e["outcome"] == "success" for e in episodes]),
    "speed": lambda episodes: np.mean([e["speed"] for e in episodes]),
    "time gap": lambda episodes: np.mean([e["time_gap"] for e in episodes if e["time_gap"]]),
    "jerk": lambda episodes: np.mean([e["jerk"] for e in episodes]),
    "jump p95": lambda episodes: np.percentile(np.hstack([e["jumps"] or 0 for e in episodes]), 95),
}


def variants():
    def settings(**values):
        return resolve_settings([{"checkpoint": "demo", **WITH_OBJECTS, **values}])

    altered, styles = read_rig(DOCS / "altered_rig.json"), ("cautious", "comfortable", "assertive")
    return {
        "balanced": Trial("planner", settings()),
        "delayed": Trial("planner", settings(), delay=0.2, tracker=Tracker(0.3, 0.1)),
        "braunschweig": Trial("planner", settings(), town=BRAUNSCHWEIG),
        "camera-only": Trial("planner", settings(**{"objects.topic": ""})),
        **{driver: Trial(driver, settings()) for driver in ("expert", "blind")},
        **{style: Trial("planner", settings(style=style)) for style in styles},
        "argmax": Trial("planner", settings(steadiness=0)),
        "search": Trial("planner", settings(search=True)),
        "unwarped": Trial("planner", settings(), altered, calibrated=False),
        "warped": Trial("planner", settings(), altered),
    }


def difference(figure, episodes, reference):
    """With its 95% interval, by resampling whole seeds."""

    def statistic(seeds):
        return figure([episodes[k] for k in seeds]) - figure([reference[k] for k in seeds])

    seeds = np.arange(len(episodes))
    options = {"vectorized": False, "n_resamples": 1000, "method": "percentile", "rng": 0}
    low, high = bootstrap([seeds], statistic, **options).confidence_interval
    return f"{statistic(seeds):+.2f} ({low:+.2f} to {high:+.2f})"


def main(folder, count, *names):
    seeds, results = range(FIRST_SEED, FIRST_SEED + int(count)), {}
    for name, trial in variants().items():
        if names and name not in ("balanced", *names):
            continue
        episodes = run_episodes(seeds, trial, None, Path(folder, name), keeps_failures=False)
        results[name] = episodes = sorted(episodes, key=lambda episode: episode["seed"])
        summary = summarise(episodes)
        low, high = summary["success_interval"]
        print(f"\n{name}: {summary['outcomes']}, {low:.0%} to {high:.0%}")
        print(
            f"  {summary['hard_brakes_per_km']:.1f} hard brakes a km; on the right, less balanced"
        )
        for title, figure in FIGURES.items():
            paired = difference(figure, episodes, results["balanced"])
            print(f"  {title:9} {figure(episodes):7.3f}  {paired}")
    for style, title in ("assertive", "speed"), ("comfortable", "jerk"):
        if {style, "cautious"} <= results.keys():
            paired = difference(FIGURES[title], results[style], results["cautious"])
            print(f"\n{title} of {style} minus that of cautious: {paired}")


if __name__ == "__main__":
    main(*sys.argv[1:])
