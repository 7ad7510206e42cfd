"""The README's animation, from a demo's video: `python docs/animation.py VIDEO START END` [s]."""

import sys
from pathlib import Path

import av

WIDTH, FRAME_MS = 640, 100  # with every other frame, twice as fast as the drive


def main(video, start, end):
    with av.open(video) as container:
        frames = container.decode(video=0)
        pictures = [f.to_image() for f in frames if float(start) <= f.time < float(end)][::2]
    for picture in pictures:
        picture.thumbnail((WIDTH, WIDTH))
    first, *rest = pictures
    target = Path(__file__).parent / "images/demo.webp"
    first.save(target, save_all=True, append_images=rest, duration=FRAME_MS, loop=0, quality=35)


if __name__ == "__main__":
    main(*sys.argv[1:])
