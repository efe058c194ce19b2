import pytest

from paraling_cli.shards import Shards, clips_of


@pytest.mark.parametrize(("location", "count"), [("{}", 4), ("cat {} |", 1)])
def test_segments_of_a_long_file_are_shared_out_unless_a_command_makes_it(tmp_path, location, count):
    (tmp_path / "long.wav").touch()
    segments = {f"u{start}": f"long {start} {start + 5}" for start in range(0, 3600, 5)}
    shards = Shards(clips_of({"wav.scp": {"long": location.format(tmp_path / "long.wav")}, "segments": segments}))
    assert len(shards.clips) == count
    assert sorted(clip.key for clips in shards.clips.values() for clip in clips) == sorted(segments)
