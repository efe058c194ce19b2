import pytest

from paraling.experiment.shards import Shards, clips_of


@pytest.mark.parametrize(("location", "count"), [("{}", 4), ("cat {} |", 1)])
def test_segments_of_a_long_file_are_shared_out_unless_a_command_makes_it(tmp_path, location, count):
    (tmp_path / "long.wav").touch()
    segments = {f"u{start}": f"long {start} {start + 5}" for start in range(0, 3600, 5)}
    shards = Shards(clips_of({"wav.scp": {"long": location.format(tmp_path / "long.wav")}, "segments": segments}))
    assert len(shards.clips) == count
    assert sorted(clip.key for clips in shards.clips.values() for clip in clips) == sorted(segments)


def test_the_shard_with_a_long_file_outweighs_those_with_many_short_ones(tmp_path):
    for number in range(40):
        (tmp_path / f"{number}.wav").write_bytes(bytes(100 if number else 2_000_000))
    shards = Shards(clips_of({"wav.scp": {file.stem: str(file) for file in tmp_path.iterdir()}}))
    tasks = sorted((shards.task(tmp_path, name, print) for name in shards.clips), key=lambda task: -task.weight)
    assert str(tmp_path / "0.wav") in tasks[0].sources and tasks[0].weight > 5 * tasks[1].weight
