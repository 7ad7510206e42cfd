import shutil

import pytest

from drivor_ros.bags.finding import find_bags, find_one_bag
from drivor_ros.bags.reader import storage_files
from drivor_ros.core.stamps import nanoseconds
from drivor_ros.errors import BagError
from support.drives import drive, save_bag


@pytest.fixture
def bare(tmp_path):
    """Saves events as a file of that name in the folder `bags`."""

    def save(name, events):
        [file] = storage_files(save_bag(tmp_path / "made" / name, events))
        (tmp_path / "bags").mkdir(exist_ok=True)
        return shutil.copy(file, tmp_path / "bags" / f"{name}.mcap")

    return save


def front_frames(paths):
    counts = []
    for location in find_bags(paths):
        with location.open() as bag:
            counts.append(bag.counts["/camera/front/image"])
    return sorted(counts)


def test_bag_folders_bare_files_and_other_files_side_by_side(bare, tmp_path):
    folder = bare("alone", drive(frames=1)).parent
    for frames in 2, 3:
        save_bag(folder / f"bag {frames}", drive(frames=frames))
    save_bag(folder / "monday/morning", drive(frames=4))
    save_bag(folder / "run/plans", drive(frames=9))
    (folder / "run/run.json").write_text("{}")
    (folder / "notes.txt").write_text("rain")
    (folder / "photos").mkdir()
    (folder / "again").symlink_to(folder)
    assert front_frames([folder]) == [1, 2, 3, 4]
    assert front_frames([*storage_files(folder / "bag 2"), folder, folder / "bag 3"]) == [
        1,
        2,
        3,
        4,
    ]
    with pytest.raises(BagError, match="holds 4 drives"):
        find_one_bag(folder)


def test_bare_files_are_one_drive_only_if_they_hold_one(bare):
    whole, cut = drive(frames=20), nanoseconds(101)
    bare("rec_9", [event for event in whole if event[2] < cut])
    folder = bare("rec_10", [event for event in whole if event[2] >= cut]).parent
    assert [location.path for location in find_bags([folder])] == [folder]
    bare("rec_11", drive(start=500, frames=5))
    bare("rec_12", drive(start=500, frames=6))  # another car, or a simulator's next episode
    apart = drive(start=900, frames=7)
    bare("cameras", [event for event in apart if event[0] != "odometry"])
    bare("motion", [event for event in apart if event[0] == "odometry"])
    assert front_frames([folder]) == [5, 6, 7, 20]
