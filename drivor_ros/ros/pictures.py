"""The cameras as the network sees them, and the colours of candidates."""

from collections.abc import Mapping

import cv2
import numpy as np

from drivor_ros.core.arrays import Floats, Image
from drivor_ros.core.camera import Camera
from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.core.warp import halve
from drivor_ros.planning.plan import Plan

CHOICE_COLOUR = (0, 200, 255)
ALARM_COLOUR = (255, 70, 60)
_DISCARDED_COLOUR = (110, 110, 110)
_TILE_WIDTH = 576  # [px]
_LAYOUT = (("front", "back"), ("left", "right"))
_SUBPIXEL_BITS = 4
_LEVELS = np.arange(256, dtype=np.uint8)[:, None]
_PLASMA = cv2.applyColorMap(_LEVELS, cv2.COLORMAP_PLASMA)[:, 0, ::-1]  # (256, 3) RGB


def candidate_colours(plan: Plan, by: str = "total") -> Image:
    """(N, 3) from purple (worst) to yellow (best). Totals go by rank, sub-scores from 0 to 1."""
    levels: Floats
    if by == "total":
        levels = plan.totals.argsort().argsort() / max(len(plan.totals) - 1, 1)
    else:
        levels = plan.sub_scores[:, SUB_SCORES.index(by)]
    colours = _PLASMA[(55 + 200 * levels).astype(int)]  # the map's start is too dark to see
    return np.where(plan.drivable[:, None], colours, _DISCARDED_COLOUR).astype(np.uint8)


def camera_view(
    images: Mapping[str, Image],
    rig: Mapping[str, Camera],
    network_size: tuple[int, int],
    plan: Plan | None,
    vehicle_width: float,
    attention: Mapping[str, Floats] | None = None,
    remarks: Mapping[str, str] | None = None,
) -> Image:
    """The cameras in a grid, with the path on the front one, and `remarks` beside their names."""
    grid = camera_grid(images, rig, network_size, _TILE_WIDTH, attention, remarks)
    if plan:
        draw_path(grid, rig["front"], plan, vehicle_width)
    return grid


def camera_grid(
    images: Mapping[str, Image],
    rig: Mapping[str, Camera],
    network_size: tuple[int, int],
    tile_width: int,
    attention: Mapping[str, Floats] | None = None,
    remarks: Mapping[str, str] | None = None,
) -> Image:
    size = tile_width, max(round(tile_width * network_size[1] / network_size[0]), 1)
    tiles = {name: _shrink(images[name], size) for name in rig if name in images}
    for name, shares in (attention or {}).items():
        tiles[name] = _with_heat(tiles[name], shares)
    for name, tile in tiles.items():
        text = f"{name}: {remarks[name]}" if remarks and name in remarks else name
        label(tile, text, (8, 22), 0.6 if tile_width >= _TILE_WIDTH else 0.4)
    blank = np.zeros((size[1], size[0], 3), np.uint8)
    return np.vstack([np.hstack([tiles.get(name, blank) for name in row]) for row in _LAYOUT])


def draw_path(grid: Image, front: Camera, plan: Plan, vehicle_width: float) -> None:
    """Onto the front camera's tile."""
    height, width = len(grid) // 2, grid.shape[1] // 2
    tile = grid[:height, :width].copy()
    front = front.model_copy(update={"lens": front.lens.resized((width, height))})
    colour = ALARM_COLOUR if plan.is_alarming else CHOICE_COLOUR
    _draw_ribbon(tile, front, plan.trajectory.poses, vehicle_width, colour)
    grid[:height, :width] = tile


def label(image: Image, text: str, position: tuple[int, int], scale: float = 0.6) -> None:
    font, (x, y) = cv2.FONT_HERSHEY_SIMPLEX, position
    (width, height), below = cv2.getTextSize(text, font, scale, 1)
    image[max(y - height - 3, 0) : y + below + 2, max(x - 4, 0) : x + width + 4] //= 3
    cv2.putText(image, text, position, font, scale, (255, 255, 255), 1, cv2.LINE_AA)


def _shrink(image: Image, size: tuple[int, int]) -> Image:
    # Halving is OpenCV's fast case; averaging by any other factor costs several times more.
    while image.shape[1] >= 1.5 * size[0] and len(image) > 1:
        image = halve(image)
    return np.asarray(cv2.resize(image, size), np.uint8)


def _with_heat(tile: Image, shares: Floats) -> Image:
    """Yellow where attention is strongest in this camera; elsewhere the picture shows, dimmed."""
    heat = cv2.resize((shares / shares.max()).astype(np.float32), tile.shape[1::-1]) ** 0.5
    colours = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    return np.asarray(cv2.addWeighted(tile, 0.55, colours, 0.6, 0), np.uint8)


def _draw_ribbon(
    tile: Image, camera: Camera, poses: Floats, width: float, colour: tuple[int, int, int]
) -> None:
    ground = np.column_stack([poses[:, :2], np.zeros(len(poses))])
    across = np.column_stack([-np.sin(poses[:, 2]), np.cos(poses[:, 2]), np.zeros(len(poses))])
    left, right = (camera.project(ground + side * width / 2 * across) for side in (1, -1))
    seen = np.isfinite(left + right).all(axis=1)
    if seen.sum() < 2:
        return
    outline = np.clip(np.vstack([left[seen], right[seen][::-1]]), -1e5, 1e5)
    corners = [(outline * 2**_SUBPIXEL_BITS).astype(np.int32)]
    filled = cv2.fillPoly(tile.copy(), corners, colour, cv2.LINE_AA, _SUBPIXEL_BITS)
    cv2.addWeighted(filled, 0.35, tile, 0.65, 0, tile)
    cv2.polylines(tile, corners, True, colour, 2, cv2.LINE_AA, _SUBPIXEL_BITS)
