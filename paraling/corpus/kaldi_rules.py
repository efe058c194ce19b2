"""What Kaldi's validate_data_dir.sh asks of a data directory, beyond tables that are sorted and agree."""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise

from paraling.corpus.data_dir import ALL_CHANNELS, CHANNELS, GIVEN_IDS, Tables, audio_sources, utterance_tables

NOT_IN_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f]|(?<!\w)(</?s>|#0)(?!\w)")


def sorts_by_speaker(utt2spk: Mapping[str, str]) -> bool:
    return all(before <= after for before, after in pairwise(utt2spk[key] for key in sorted(utt2spk)))


def _ids_in_speaker_order(utt2spk: Mapping[str, str]) -> dict[str, str]:
    """Each id after its speaker or, where one speaker's name starts another's, after the speaker's rank."""
    ids = {key: key if key.startswith(f"{speaker}-") else f"{speaker}-{key}" for key, speaker in utt2spk.items()}
    if len(set(ids.values())) == len(ids) and sorts_by_speaker({ids[key]: utt2spk[key] for key in ids}):
        return ids
    ranks = {speaker: rank for rank, speaker in enumerate(sorted(set(utt2spk.values())), 1)}
    return {key: f"{ranks[speaker]:0{len(str(len(ranks)))}}-{key}" for key, speaker in utt2spk.items()}


def with_plain_segments(tables: Tables, end_of: Callable[[str], float]) -> Tables:
    """Each segment with an end and without a channel. `end_of` is asked for those that run to their file's end."""
    if "segments" not in tables:
        return tables
    sources, segments = audio_sources(tables), {}
    for key, value in tables["segments"].items():
        recording, start, end, *_ = value.split()
        segments[key] = f"{recording} {start} {end_of(key) if sources[key].end < 0 else end}"
    channels = {key: ALL_CHANNELS if each.channel is None else str(each.channel) for key, each in sources.items()}
    return tables | {"segments": segments} | ({CHANNELS: channels} if set(channels.values()) - {ALL_CHANNELS} else {})


def as_kaldi_wants(tables: Tables) -> Tables:
    """Ids change only if they must."""
    tables = {name: table for name, table in tables.items() if table or not name.startswith("spk2")}
    if "text" in tables:
        tables["text"] = {key: " ".join(NOT_IN_TEXT.sub(" ", text).split()) for key, text in tables["text"].items()}
    if sorts_by_speaker(tables["utt2spk"]):
        return tables
    ids = _ids_in_speaker_order(tables["utt2spk"])
    tables.setdefault(GIVEN_IDS, {key: key for key in ids})
    renamed = {
        name: {ids.get(key, key): value for key, value in tables[name].items()} for name in utterance_tables(tables)
    }
    return tables | renamed
