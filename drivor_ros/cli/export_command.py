"""Write the network as ONNX: uint8 images and the ego state in, candidates and logits out."""

from argparse import ArgumentParser, Namespace

from drivor_ros.cli import options
from drivor_ros.errors import InputError

_MAX_SIDE = 8192  # [px]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=options.path, default="drivor.onnx")
    parser.add_argument(
        "--size",
        nargs=2,
        type=options.count,
        metavar=("WIDTH", "HEIGHT"),
        help="of the images that it takes (default: the training front camera's)",
    )
    parser.add_argument("--checkpoint", help="a file or a name (default: nav1)")
    parser.add_argument(
        "--precision", choices=("auto", "fp16", "fp32"), help="the encoder's; auto is fp16"
    )
    parser.add_argument("--force", action="store_true", help="replace that file")
    options.add_config(parser)


def run(arguments: Namespace) -> None:
    if max(arguments.size or [1]) > _MAX_SIDE:
        raise InputError(f"a side of --size may be at most {_MAX_SIDE}")
    from drivor_ros.core.files import atomic_write
    from drivor_ros.network.checkpoint import load_checkpoint
    from drivor_ros.network.export import export_onnx

    settings = options.settings(arguments)
    if settings.precision == "bf16":
        raise InputError("the config asks for bf16; export with --precision fp16 or fp32")
    precision = settings.precision.replace("auto", "fp16")
    with atomic_write(arguments.out, overwrite=arguments.force) as scratch:
        checkpoint = load_checkpoint(settings.checkpoint)
        width, height = arguments.size or checkpoint.info.rig["front"].lens.size
        export_onnx(checkpoint, scratch, (width, height), precision)
    print(f"Wrote {arguments.out} in {precision}.")
    print(f"It takes {width}x{height} RGB images in the order {', '.join(checkpoint.info.rig)}.")
