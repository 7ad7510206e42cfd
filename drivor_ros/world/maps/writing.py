"""Writes a map as GeoJSON."""

import json
import math

import numpy as np

from drivor_ros.world.road_map import Rings, RoadMap


def to_geojson(road_map: RoadMap) -> str:
    def feature(shape: str, coordinates: object, **properties: object) -> dict[str, object]:
        geometry = {"type": shape, "coordinates": coordinates}
        given = {name: value for name, value in properties.items() if value not in (None, "")}
        return {"type": "Feature", "properties": given, "geometry": geometry}

    def polygon(rings: Rings, **properties: object) -> dict[str, object]:
        closed = [np.vstack([ring, ring[:1]]).round(3).tolist() for ring in rings]
        return feature("Polygon", closed, **properties)

    features = [polygon(rings, kind="drivable_area") for rings in road_map.areas]
    features += [polygon(rings, kind="crossing") for rings in road_map.crossings]
    for lane in road_map.lanes:
        features.append(
            polygon(
                lane.rings,
                kind="lane",
                id=lane.id,
                intersection=lane.intersection,
                centerline=None if lane.centre_line is None else lane.centre_line.round(3).tolist(),
                two_way=lane.two_way or None,
                speed_limit=f"{lane.speed_limit:.3f} m/s" if lane.speed_limit < math.inf else None,
                turn=lane.turn,
                next=lane.next,
                changes_to=lane.changes_to or None,
            )
        )
        features += [
            feature(
                "LineString",
                control.line.round(3).tolist(),
                kind=control.kind,
                lanes=[lane.id],
                signal=control.signal,
                priority=control.priority or None,
            )
            for control in lane.controls
        ]
    return json.dumps({"type": "FeatureCollection", "features": features})
