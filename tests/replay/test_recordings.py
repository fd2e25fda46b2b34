import os
import shutil
import sqlite3

import cv2
import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer
from rosbags import rosbag1, rosbag2

from acci_deploy.errors import UserError
from acci_deploy.recordings import messages, open_recording, read_frames
from acci_deploy.recordings.messages import IMAGE, typestore
from acci_deploy.recordings.writer import BagWriter


def frames_and_notes(path, topic=None):
    with open_recording(path, topic) as recording:
        return np.array([frame.rgb for frame in recording.frames()]), " ".join(recording.notes())


def write_with(writer, frames):
    with writer:
        bag = BagWriter(writer)
        for index, rgb in enumerate(frames):
            bag.write("/image", 1 + index * 40_000_000, bag.image(0, rgb))


def write_mcap(path, frames, profile="ros2", times=None, chunk_size=1, **options):
    """With the mcap package, a frame a chunk, and no type definition."""
    is_ros1 = profile == "ros1"
    encoding, schema = ("ros1", "sensor_msgs/Image") if is_ros1 else ("cdr", IMAGE)
    builder = BagWriter(rosbag1.Writer(path) if is_ros1 else rosbag2.Writer(path, version=8))
    serialize = getattr(typestore(encoding), f"serialize_{encoding}")
    with path.open("wb") as file:
        writer = Writer(file, chunk_size=chunk_size, **options)
        writer.start(profile)
        channel = writer.register_channel("image", encoding, writer.register_schema(schema, "", b""))
        for index, rgb in zip(times or range(len(frames)), frames):
            writer.add_message(channel, index, bytes(serialize(builder.image(0, rgb), IMAGE)), index)
        writer.finish()
    return path


@pytest.mark.parametrize("name", ["drive.bag", "drive.mcap", "drive"])
def test_what_is_written_is_read(camera_bag, pictures, name):
    assert np.array_equal(list(read_frames(camera_bag(pictures, name))), pictures)


@pytest.mark.parametrize("metadata", ["kept", "missing", "damaged"])
@pytest.mark.parametrize("compression", ["NONE", "FILE", "MESSAGE"])
@pytest.mark.parametrize("storage", list(rosbag2.StoragePlugin))
def test_ros2_folders_and_their_files(tmp_path, pictures, storage, compression, metadata):
    writer = rosbag2.Writer(tmp_path / "bag", version=9, storage_plugin=storage)
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    write_with(writer, pictures[:3])
    folder = writer.path.rename(tmp_path / "côté 50% #2?.bag")
    if metadata == "missing":
        (folder / "metadata.yaml").unlink()
    elif metadata == "damaged":
        (folder / "metadata.yaml").write_text("rosbag2_bagfile_information: [")
    contents = sorted(folder.iterdir())
    for path in (folder, *contents):
        assert np.array_equal(list(read_frames(path)), pictures[:3])
    assert sorted(folder.iterdir()) == contents


@pytest.mark.parametrize("compression", list(rosbag1.Writer.CompressionFormat))
def test_compressed_ros1(tmp_path, pictures, compression):
    writer = rosbag1.Writer(tmp_path / "old.bag")
    writer.set_compression(compression)
    write_with(writer, pictures[:3])
    assert np.array_equal(list(read_frames(writer.path)), pictures[:3])


@pytest.mark.parametrize("profile", ["ros1", "ros2"])
@pytest.mark.parametrize(
    "options", [{}, {"use_chunking": False}, {"use_statistics": False}, {"repeat_schemas": False}]
)
def test_mcap_profiles_and_layouts(tmp_path, pictures, profile, options):
    frames, notes = frames_and_notes(
        write_mcap(tmp_path / "a.mcap", pictures[:3], profile, **options), "/image"
    )
    assert np.array_equal(frames, pictures[:3])
    assert not notes


@pytest.mark.parametrize("compression", list(CompressionType))
def test_a_cut_mcap_gives_every_whole_chunk_and_says_so(tmp_path, pictures, compression):
    path = write_mcap(tmp_path / "a.mcap", pictures[:5], compression=compression)
    content = path.read_bytes()
    with path.open("rb") as file:
        ends = [c.chunk_start_offset + c.chunk_length for c in make_reader(file).get_summary().chunk_indexes]
    for length in (ends[0], ends[2] - 1, ends[2], ends[2] + 4, ends[3] - 50, len(content) - 3):
        path.write_bytes(content[:length])
        frames, notes = frames_and_notes(path)
        assert np.array_equal(frames, pictures[: sum(end <= length for end in ends)])
        assert "cut short" in notes


@pytest.mark.parametrize("compression", [CompressionType.NONE, CompressionType.ZSTD])
def test_damage_inside_an_mcap_costs_only_its_chunk(tmp_path, pictures, compression):
    path = write_mcap(tmp_path / "a.mcap", pictures[:5], compression=compression)
    content = bytearray(path.read_bytes())
    with path.open("rb") as file:
        chunk = make_reader(file).get_summary().chunk_indexes[2]
    content[chunk.chunk_start_offset + chunk.chunk_length - 20] ^= 1
    path.write_bytes(content)
    frames, notes = frames_and_notes(path)
    assert np.array_equal(frames, pictures[[0, 1, 3, 4]])
    assert "damaged" in notes


@pytest.mark.parametrize("chunk_size", [1, 20_000])
def test_mcap_chunks_that_overlap_are_read_in_log_order(tmp_path, pictures, chunk_size):
    times = [3, 0, 5, 1, 2, 7, 4, 6]
    path = write_mcap(tmp_path / "a.mcap", pictures[times], times=times, chunk_size=chunk_size)
    assert np.array_equal(list(read_frames(path)), pictures[:8])


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "cut.mcap", "by message"])
def test_a_part_that_unpacks_beyond_the_limit_is_refused(tmp_path, camera_bag, pictures, monkeypatch, name):
    if name == "by message":
        writer = rosbag2.Writer(path := tmp_path / name, version=8)
        writer.set_compression(rosbag2.CompressionMode.MESSAGE, rosbag2.CompressionFormat.ZSTD)
        write_with(writer, pictures[:1])
    else:
        path = camera_bag(pictures[:1], name)
    if name == "cut.mcap":
        path.write_bytes(path.read_bytes()[:-30])
    monkeypatch.setattr(messages, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(UserError, match="over the limit"):
        list(read_frames(path))


def test_a_video_over_the_limit_is_refused(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"FFV1"), 25, (8200, 16))
    writer.write(np.zeros((16, 8200, 3), np.uint8))
    writer.release()
    with pytest.raises(UserError, match="8200x16 is over the limit"):
        list(read_frames(tmp_path / "a.avi"))


def test_a_killed_recorders_write_ahead_log_is_read(tmp_path, pictures):
    write_with(rosbag2.Writer(tmp_path / "bag", version=8), pictures[:2])
    recorder = sqlite3.connect(tmp_path / "bag" / "bag.db3", isolation_level=None)
    recorder.execute("PRAGMA journal_mode=WAL")
    recorder.execute("INSERT INTO messages SELECT id + 2, topic_id, timestamp + 80000000, data FROM messages")
    killed = shutil.copytree(tmp_path / "bag", tmp_path / "killed")
    recorder.close()
    assert len(list(read_frames(killed))) == 4


@pytest.mark.parametrize("name", ["run_{0}.mcap", "run_2026-01-01-10-00-{0:02}_{0}.bag"])
def test_split_bags_are_read_in_order(tmp_path, camera_bag, pictures, name):
    for part in range(12):
        camera_bag(pictures[part : part + 1], name.format(part))
    (tmp_path / name.format(12)).touch()
    frames, notes = frames_and_notes(tmp_path)
    assert np.array_equal(frames, pictures[:12])
    assert f"{name.format(12)} is empty" in notes


def test_a_missing_part_is_named(camera_bag, pictures):
    metadata = camera_bag(pictures[:2], "run") / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("- run.mcap", "- run.mcap\n  - run_1.mcap"))
    assert "lists run_1.mcap, which the folder lacks" in frames_and_notes(metadata.parent)[1]


def test_unrelated_bags_in_a_folder_are_not_joined(tmp_path, camera_bag, pictures):
    camera_bag(pictures[:1], "monday.mcap")
    camera_bag(pictures[:1], "tuesday.mcap")
    with pytest.raises(UserError, match=r"several bags: monday\.mcap, tuesday\.mcap"):
        list(read_frames(tmp_path))


@pytest.fixture
def video(tmp_path, pictures):
    writer = cv2.VideoWriter(str(tmp_path / "film é.avi"), cv2.VideoWriter.fourcc(*"FFV1"), 50, (64, 48))
    for rgb in pictures:
        writer.write(rgb[..., ::-1].copy())
    writer.release()
    return tmp_path / "film é.avi"


def test_a_video_is_thinned_by_its_own_times(video, replayed, pictures, actions_on):
    result = replayed(video)
    assert result.actions == actions_on([pictures[stamp // 20_000_000] for stamp in result.stamps])
    assert result.summary["timing"]["camera_rate_hz"] == pytest.approx(50)
    assert len(result.rows) in (30, 31)
    assert not result.notes


def test_video_frames_come_with_their_times(video, pictures):
    with open_recording(video) as recording:
        frames = list(recording.frames())
    assert np.array_equal([frame.rgb for frame in frames], pictures)
    assert [frame.stamp_ns for frame in frames] == [index * 20_000_000 for index in range(60)]


def test_a_video_whose_name_is_not_utf8_is_refused(video):
    with pytest.raises(UserError, match="Rename"):
        list(read_frames(video.rename(video.with_name(os.fsdecode(b"film \xe9.avi")))))


def test_a_cut_video_says_so(video, pictures):
    video.write_bytes(video.read_bytes()[:-3000])
    frames, notes = frames_and_notes(video)
    assert np.array_equal(frames[:5], pictures[:5])
    assert f"declares 60 frames, and {len(frames)} could be read" in notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "does not exist"),
        (b"", "neither a bag"),
        (b"shopping list\n" * 200, "neither a bag"),
        (b"#ROSBAG V2.0\nab", "rosbag reindex"),
        (b"SQLite format 3\0" + bytes(200), "cannot be read"),
        (b"\x89MCAP0\r\n", "cut short"),
    ],
)
def test_files_that_are_no_recording(tmp_path, content, message):
    path = tmp_path / "notes.txt"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(UserError, match=message):
        list(read_frames(path))


def test_depth_and_the_nodes_pictures_do_not_count_as_cameras(camera_bag, pictures):
    def others(bag, index, log_ns, image):
        bag.write("/acci_policy/reconstruction", log_ns, bag.image(0, pictures[-1]))
        depth = bag.image(0, pictures[-1])
        depth.encoding = "16UC1"
        bag.write("/depth/image", log_ns, depth)

    path = camera_bag(pictures[:2], more=others)
    assert np.array_equal(list(read_frames(path)), pictures[:2])
    with pytest.raises(UserError, match=r"depth \(16UC1\) is not a camera image"):
        list(read_frames(path, "/depth/image"))


def test_two_cameras_are_listed_and_either_can_be_named(camera_bag, pictures):
    def others(bag, index, log_ns, image):
        bag.write("right/image", log_ns, bag.image(0, pictures[-1]))
        bag.write("/speed", log_ns, bag.floats([1]))

    path = camera_bag(pictures[:2], more=others)
    assert np.array_equal(next(read_frames(path, "/right/image")), pictures[-1])
    assert np.array_equal(next(read_frames(path, "cam/image")), pictures[0])
    for topic, message in [
        (None, r"/right/image \(2 frames\), /cam/image \(2 frames\).\nChoose one with --topic"),
        ("/cam/imag", "Did you mean /cam/image"),
        ("/speed", "holds std_msgs/msg/Float64MultiArray"),
    ]:
        with pytest.raises(UserError, match=message):
            list(read_frames(path, topic))
