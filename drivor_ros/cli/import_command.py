"""Turn NAVSIM/OpenScene logs (.pkl) and Argoverse 2 logs (folders) into bags."""

import logging
from argparse import ArgumentParser, Namespace

from drivor_ros.cli import options
from drivor_ros.errors import InputError, first_line


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("logs", nargs="+", type=options.path, metavar="LOG", help="or their folder")
    parser.add_argument("--out", type=options.path, required=True, help="a folder for the bags")
    parser.add_argument("--sensors", type=options.path, help="NAVSIM's sensor_blobs/SPLIT")


def run(arguments: Namespace) -> int:
    from tqdm import tqdm

    from drivor_ros.bags.importers import argoverse, navsim

    logs = []
    for given in arguments.logs:
        folders = [
            file.parent for depth in ("", "*/") for file in given.glob(depth + argoverse.POSES)
        ]
        found = [given] if given.is_file() else sorted([*folders, *given.glob("*.pkl")])
        if not found:
            raise InputError(f"{given} holds no .pkl file and no folder with {argoverse.POSES}")
        logs += found
    written = failed = 0
    for log in tqdm(logs, unit="log", disable=None):
        bag = arguments.out / log.resolve().name.removesuffix(".pkl")
        if bag.exists():
            logging.getLogger(__name__).warning("%s exists, and is kept", bag)
            continue
        try:
            if log.is_file():
                navsim.import_log(log, bag, arguments.sensors)
            else:
                argoverse.import_log(log, bag)
            written += 1
        except Exception as error:  # a damaged log can raise anything, and must not lose the rest
            reason = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
            logging.getLogger(__name__).error("error: cannot import %s: %s", log, reason)
            failed += 1
    print(f"Wrote {written} of {len(logs)} bags to {arguments.out}")
    return int(failed > 0)
