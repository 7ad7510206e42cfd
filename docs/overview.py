"""Draws the picture of how_it_works.md from one simulated frame: `python docs/overview.py`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.network.engine import load_engine
from drivor_ros.pipeline.configuration import resolve_settings
from drivor_ros.planning.scores import totals
from drivor_ros.ros.pictures import camera_view
from drivor_ros.settings.styles import STYLES
from drivor_ros.sim.local_link import LocalLink
from drivor_ros.sim.sensors import WITH_OBJECTS, Sensors, default_rig
from drivor_ros.sim.top_down import top_down
from drivor_ros.sim.world import World

SEED, STEPS = 450_008, 45
COLOURS = {"cautious": "#0a7cc1", "assertive": "#d98a1f"}


def one_frame(settings):
    world = World(SEED, seconds=60)
    sensors = Sensors(world, default_rig())
    link = LocalLink(sensors, load_engine(settings), settings)
    for _ in range(STEPS):
        images, scene = sensors.photograph(), world.scene()
        plan = link.drive(images)
    return images, scene, plan


def draw_scores(axes, plan):
    rows = np.arange(len(SUB_SCORES))
    for shift, (style, colour) in zip((-0.2, 0.2), COLOURS.items(), strict=True):
        best = totals(plan.sub_scores, STYLES[style]).argmax()
        reach = np.linalg.norm(np.diff(plan.candidates[best, :, :2], axis=0, prepend=0), axis=1)
        label = f"{style}: candidate {best}, {reach.sum():.0f} m in 4 s"
        axes.barh(rows + shift, plan.sub_scores[best], 0.38, color=colour, label=label)
    axes.set(yticks=rows, yticklabels=SUB_SCORES, xlim=(0, 1), ylim=(5.6, -0.6))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper center", bbox_to_anchor=(0.4, -0.08), frameon=False)


def main():
    settings, rig = resolve_settings([{"checkpoint": "demo", **WITH_OBJECTS}]), default_rig()
    images, scene, plan = one_frame(settings)
    figure = Figure((12, 3.6), layout="constrained")
    cameras, above, scores = figure.subplots(1, 3, width_ratios=(2.5, 1, 1))
    cameras.imshow(camera_view(images, rig, rig["front"].lens.size, plan, settings.vehicle.width))
    above.imshow(top_down((520, 620), scene, plan, settings.vehicle))
    draw_scores(scores, plan)
    cameras.set_title("The network sees four cameras,")
    above.set_title("proposes 64 candidates,")
    scores.set_title("and scores each of them.")
    for axes in cameras, above:
        axes.set_axis_off()
    figure.savefig(Path(__file__).parent / "images/overview.png", dpi=100)


if __name__ == "__main__":
    main()
