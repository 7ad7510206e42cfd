"""The projection that Autoware keeps beside a map."""

from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from drivor_ros.errors import MALFORMED, InputError, first_line


def projection_beside(map_file: Path) -> str:
    """As for `map.projection`. Empty if the map needs none, or nothing says which."""
    file = map_file.with_name("map_projector_info.yaml")
    if not file.is_file():
        return ""
    try:
        info = YAML(typ="safe", pure=True).load(file.read_bytes())
        kind = str(info["projector_type"]).lower()
        if kind == "localcartesianutm":
            origin = info["map_origin"]
            latitude, longitude = float(origin["latitude"]), float(origin["longitude"])
            if not (abs(latitude) <= 90 and abs(longitude) <= 180):
                raise ValueError(f"its origin, {latitude:g} {longitude:g}, is not on the earth")
            return f"{latitude:.12f} {longitude:.12f}"
    except (YAMLError, *MALFORMED) as error:
        raise InputError(f"cannot read {file}: {first_line(error)}") from error
    # With any other, only a map that has local_x and local_y can be read.
    return "mgrs" if kind == "mgrs" else ""
