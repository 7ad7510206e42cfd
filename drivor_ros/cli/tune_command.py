"""Search the six weights over evaluations' saved outputs, and write a parameter file."""

import logging
import math
from argparse import ArgumentParser, Namespace

from drivor_ros.cli import options
from drivor_ros.errors import DrivorError, InputError

_MAX_TRIALS, _SHOWN = 100_000, 6


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", type=options.path, metavar="DIR", help="from drivor eval"
    )
    parser.add_argument(
        "--out", type=options.path, default="tuned.yaml", help="and a .png beside it"
    )
    parser.add_argument("--trials", type=options.count, default=1000, help="sets of weights to try")
    parser.add_argument("--force", action="store_true", help="replace those files")


def run(arguments: Namespace) -> None:
    from drivor_ros.core.files import atomic_write
    from drivor_ros.core.observation import SUB_SCORES
    from drivor_ros.evaluation.outputs import Run
    from drivor_ros.evaluation.rehearsal import with_weights
    from drivor_ros.evaluation.tune import (
        OWN,
        PDMS,
        judge_by_the_planner,
        judge_by_the_totals,
        load_frames,
        trade_plot,
        tune,
    )
    from drivor_ros.settings.file import write_config

    if arguments.trials > _MAX_TRIALS:
        raise InputError(f"--trials may be at most {_MAX_TRIALS}")
    runs = [Run(folder) for folder in arguments.runs]
    settings, plot = runs[0].settings, arguments.out.with_name(f"{arguments.out.stem}.png")
    tuning = tune(load_frames(runs), settings.weights.values(), arguments.trials)
    try:
        judgement, judge = judge_by_the_planner(tuning, runs), "the planner, with its rules,"
    except DrivorError as error:
        logging.getLogger(__name__).warning("the rules cannot be replayed: %s", error)
        judgement, judge = judge_by_the_totals(tuning), "the network alone"
    objective = "PDMS" if tuning.objective == PDMS else "ADE"
    before, gain, margin, is_better = judgement
    doubt = (
        "too few frames for an interval" if math.isnan(margin) else f"95% interval ±{margin:.3f}"
    )
    verdict = f"Best by {objective}, {tuning.split}.\n"
    verdict += f"There {judge} goes from {before:.3f} to {before + gain:.3f} ({doubt})."
    if not is_better:
        verdict += (
            "\nThat is no clear gain, so the run's own weights are kept. Tune on more drives."
        )
    elif not abs(gain) > margin:
        verdict += "\nThat is no clear gain: it may be chance. Tune on more drives."
    written = tuning.best if is_better else OWN
    tuned = with_weights(settings, tuning.weights[written].tolist())
    with atomic_write(plot, overwrite=arguments.force) as scratch:
        scratch.write_bytes(trade_plot(tuning, written))
        write_config(arguments.out, tuned.to_store(), verdict, overwrite=arguments.force)

    trades = tuning.front[:: math.ceil(len(tuning.front) / _SHOWN)]
    rows = [("the run's", OWN), ("best", tuning.best)]
    rows += [("safest" if index == trades[0] else "faster", index) for index in trades]
    print(
        f"{'Held out':13} {'ADE':>6} {'PDMS':>6} {'m/s':>6} {'safety':>6}  {', '.join(SUB_SCORES)}"
    )
    for name, index in rows:
        cells = (
            "absent" if math.isnan(value) else f"{value:6.3f}" for value in tuning.held_out[index]
        )
        print(
            f"{name:13}", *cells, "", ", ".join(f"{weight:g}" for weight in tuning.weights[index])
        )
    print("The table is of the network alone: the highest total among its drivable candidates.")
    print(f"\n{verdict}\nWrote {arguments.out} and {plot}")
