import pytest

from acci_deploy.pacing import FramePacer

PERIOD = 40_000_000
LOGS = [1_700_000_000_000_000_000 + index * PERIOD for index in range(20)]


@pytest.mark.parametrize("rate_hz", [25, 30, 60])
def test_a_camera_is_thinned_by_the_nodes_rule(camera_bag, replayed, pictures, actions_on, rate_hz):
    stamps = [10**18 + round(index * 1e9 / rate_hz) for index in range(60)]
    pacer = FramePacer(25)
    kept = [index for index, stamp in enumerate(stamps) if pacer.accept(stamp)]
    result = replayed(camera_bag(pictures, stamps=stamps, rate_hz=rate_hz))
    assert result.stamps == [stamps[index] for index in kept]
    assert result.actions == actions_on(pictures[kept])
    assert result.summary["frames"]["thinned"] == 60 - len(kept)
    assert not result.notes


@pytest.mark.parametrize(
    "stamps",
    [
        [0] * 20,
        [5] * 20,
        [log - log % (5 * PERIOD) for log in LOGS],
        [log - 10**18 for log in LOGS],
        [log // 1000 for log in LOGS],
        [log * (index % 3 > 0) for index, log in enumerate(LOGS)],
        [log + 10**17 * (index > 9) for index, log in enumerate(LOGS)],
    ],
    ids=["zero", "constant", "coarse", "far", "microseconds", "some zero", "leap"],
)
def test_bad_stamps_lose_no_frame(camera_bag, replayed, pictures, actions_on, stamps):
    result = replayed(camera_bag(pictures[:20], stamps=stamps, logs=LOGS))
    assert result.actions == actions_on(pictures[:20])
    assert result.stamps == [stamp or log for stamp, log in zip(stamps, LOGS)]
    assert result.summary["timing"]["camera_rate_hz"] == pytest.approx(25)


@pytest.mark.parametrize("stamps", [LOGS, [0] * 20])
def test_bunched_log_times_lose_no_frame(camera_bag, replayed, pictures, stamps):
    assert len(replayed(camera_bag(pictures[:20], stamps=stamps, logs=list(range(1, 21)))).rows) == 20


def test_a_clock_that_jumps_back_resets_the_history(camera_bag, replayed, pictures, actions_on):
    result = replayed(camera_bag(pictures[:20], stamps=LOGS[:10] * 2, logs=LOGS))
    assert result.actions == actions_on(pictures[:10]) + actions_on(pictures[10:20])
    assert result.summary["history_resets"] == 1


def test_a_slow_camera_is_reported(camera_bag, replayed, pictures):
    result = replayed(camera_bag(pictures[:10], rate_hz=10))
    assert len(result.rows) == 10
    assert result.summary["timing"]["camera_too_slow"]
    assert "Velocities come out 2.5 times too high" in result.page


def test_a_stall_is_missing_frames_and_not_a_slow_camera(camera_bag, replayed, pictures):
    times = [log + 30 * PERIOD * (index > 9) for index, log in enumerate(LOGS)]
    timing = replayed(camera_bag(pictures[:20], stamps=times, logs=times)).summary["timing"]
    assert (timing["missing_frames"], timing["camera_too_slow"]) == (30, False)


def test_unreadable_frames_are_counted_and_skipped(camera_bag, replayed, pictures, actions_on):
    def shorten(bag, index, log_ns, image):
        if index in (0, 7):
            image.data = image.data[:-1]

    result = replayed(camera_bag(pictures[:12], more=shorten))
    assert result.actions == actions_on([*pictures[1:7], *pictures[8:12]])
    assert (result.summary["frames"]["total"], result.summary["frames"]["unreadable"]) == (12, 2)
