"""Train or fine-tune on bags or in simulated towns. Run the same command again to resume."""

import json
from argparse import SUPPRESS, ArgumentParser, Namespace

from drivor_ros.cli import options
from drivor_ros.core.threads import limit_threads
from drivor_ros.errors import SettingsError, describe_fault


def add_arguments(parser: ArgumentParser) -> None:
    from drivor_ros.settings.section import entries
    from drivor_ros.training.recipe import Recipe

    parser.add_argument("bags", nargs="*", type=options.path, metavar="BAG")
    parser.add_argument("--out", type=options.path, required=True, metavar="DIR")
    for entry in entries(Recipe()):
        if entry.name == "start":  # that is --checkpoint
            continue
        flag, text = "--" + entry.name.replace("_", "-"), entry.description.replace("`", "")
        if isinstance(entry.value, bool):
            parser.add_argument(flag, action="store_true", default=SUPPRESS, help=text)
        else:
            parser.add_argument(flag, default=SUPPRESS, help=f"{text} (default: {entry.value})")
    parser.add_argument("--architecture", type=json.loads, default={}, help="JSON, from scratch")
    parser.add_argument("--devices", type=options.count, default=1, help="on each machine")
    parser.add_argument("--nodes", type=options.count, default=1, help="machines")
    parser.add_argument("--compile", action="store_true", help="the encoder; pays in a long run")
    options.add_network(parser)


def run(arguments: Namespace) -> None:
    from pydantic import ValidationError

    from drivor_ros.pipeline.configuration import resolve_settings
    from drivor_ros.settings.sources import make_settings
    from drivor_ros.training.recipe import Recipe

    sources = options.sources(arguments)
    given = {name: value for name, value in vars(arguments).items() if name in Recipe.model_fields}
    try:
        recipe = Recipe.model_validate({"start": make_settings(sources).checkpoint} | given)
        if recipe.starts_from_a_checkpoint:
            settings = resolve_settings([*sources, {"checkpoint": recipe.start}])
        else:
            settings = make_settings(sources)
        limit_threads(settings.threads)
        if arguments.architecture and recipe.start != "scratch":
            raise SettingsError("--architecture needs --checkpoint scratch")

        from drivor_ros.training.run import Machines, train

        machines = Machines(arguments.devices, arguments.nodes, arguments.compile)
        bags, out = arguments.bags, arguments.out
        figures = train(bags, out, recipe, settings, machines, arguments.architecture)
    except ValidationError as error:
        raise SettingsError(describe_fault(error)) from None
    if not figures:  # one of the other processes
        return
    print(", ".join(f"{name} {value:.3f}" for name, value in figures.items()))
    print("Validation takes the highest total: it leaves out the guard, steadiness and the search.")
    print(
        f"Wrote {arguments.out / 'model.safetensors'}; curves: tensorboard --logdir {arguments.out}"
    )
