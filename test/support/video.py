"""Real H.264 and H.265, in each of the messages that carry it."""

from fractions import Fraction

import av

from drivor_ros.bags.types import bag_type
from drivor_ros.inputs.channels import COMPRESSED_TYPE, FFMPEG_TYPE, FOXGLOVE_VIDEO_TYPE
from drivor_ros.ros.messages.basic import header, time

ENCODERS = {"h264": "libx264", "hevc": "libx265"}
CARRIERS = COMPRESSED_TYPE, FFMPEG_TYPE, FOXGLOVE_VIDEO_TYPE
GROUP = 10  # frames from one keyframe to the next


def encode(images, codec, b_frames=0, more=""):
    encoder = av.CodecContext.create(ENCODERS[codec], "w")
    encoder.height, encoder.width, _ = images[0].shape
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, 10)
    options = f"keyint={GROUP}:min-keyint={GROUP}:scenecut=0:bframes={b_frames}{more}"
    if codec == "hevc":
        options += ":log-level=none:pools=1"
    encoder.options = {"crf": "14", "preset": "veryfast", ENCODERS[codec][3:] + "-params": options}
    packets = []
    for number, image in enumerate(images):
        frame = av.VideoFrame.from_ndarray(image.copy(), format="rgb24")
        frame.pts = number
        packets += encoder.encode(frame)
    return [bytes(packet) for packet in packets + encoder.encode(None)]


def carry(kind, codec, data, stamp, frame, types=bag_type):
    if kind == FOXGLOVE_VIDEO_TYPE:
        name = {"hevc": "h265"}.get(codec, codec)
        return types(kind)(timestamp=time(types, stamp), frame_id=frame, data=data, format=name)
    head = header(types, stamp, frame)
    if kind == FFMPEG_TYPE:
        return types(kind)(header=head, encoding=f"{codec};yuv420p;bgr8;bgr8", data=data)
    return types(kind)(header=head, format=codec, data=data)
