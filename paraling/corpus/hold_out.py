"""--hold-out: each value of a column, such as a site, is the test set in turn."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal

from paraling.corpus.data_dir import Tables
from paraling.corpus.entries import as_id
from paraling.corpus.labels import Labels
from paraling.corpus.other_columns import cells_of, table_of_column
from paraling.corpus.people import belongs_to_people
from paraling.errors import Problem, UserError, some_of
from paraling.formats.cells import natural_order
from paraling.targets.base import UNLABELLED

SharedSpeakers = Literal["auto", "same", "different"]
GIVEN_SPLITS = {"utt2split": "--split-column", "utt2fold": "--fold-column", "spk2fold": "--fold-column"}


class HoldOut:
    def __init__(self, tables: Tables, column: str) -> None:
        self.tables, self.column, self.speakers = tables, column, tables["utt2spk"]
        self.table_name = table_of_column(tables, column, "--hold-out")
        self.value_of = cells_of(tables, self.table_name)
        self.values = sorted(set(self.value_of.values()) - {UNLABELLED}, key=natural_order)
        self.values_of_speaker: dict[str, set[str]] = defaultdict(set)
        for key, speaker in self.speakers.items():
            self.values_of_speaker[speaker].add(self.value_of[key])
        self.shared = sorted(name for name, values in self.values_of_speaker.items() if len(values) > 1)

    def sides(self, value: str, utterances: list[str]) -> tuple[list[str], list[str]]:
        """The training and the test set. Whoever is tested leaves the training set, wherever else they were heard."""
        return (
            [key for key in utterances if value not in self.values_of_speaker[self.speakers[key]]],
            [key for key in utterances if self.value_of[key] == value],
        )

    def with_speakers_apart(self) -> Tables:
        """The tables, if each value numbers its speakers by itself."""
        renamed = {key: as_id(f"{self.value_of[key]}-{speaker}") for key, speaker in self.speakers.items()}
        by_speaker = {
            name: {renamed[key]: table[speaker] for key, speaker in self.speakers.items() if speaker in table}
            for name, table in self.tables.items()
            if name.startswith("spk2")
        }
        return self.tables | by_speaker | {"utt2spk": renamed}

    def problems(self, labels: Mapping[str, Labels], shared_speakers: SharedSpeakers) -> Iterator[Problem]:
        """Of rows, each at an utterance's id. A fault of the column as a whole is raised."""
        self._refuse_conflicts(labels)
        if empty := sorted(key for key, value in self.value_of.items() if value == UNLABELLED):
            advice = f"--hold-out needs a {self.column} in every row."
            yield from (Problem(key, f"its {self.column} is empty", advice) for key in empty)
        elif len(self.values) < 2:
            raise UserError(f"--hold-out: every row's {self.column} is {self.values[0]!r}, and it takes two values.")
        elif self.shared and shared_speakers == "different":
            raise UserError("--shared-speakers different renames speakers as the corpus is imported. Import it again.")
        elif self.shared and shared_speakers == "auto" and (doubt := self._doubt_of_shared_ids(labels)):
            raise UserError(
                f"--hold-out: the speaker ids {some_of(self.shared)} occur in more than one {self.column}, "
                f"and {doubt}.\n"
                f"If each {self.column} numbers its own speakers, give --shared-speakers different.\n"
                "If they are the same people, give --shared-speakers same."
            )

    def _refuse_conflicts(self, labels: Mapping[str, Labels]) -> None:
        if self.table_name[4:] in ("task", *labels):
            raise UserError(f"--hold-out: no model could learn the {self.column} that it is tested on. Name a site.")
        given = [name for name in GIVEN_SPLITS if name in self.tables and name != self.table_name]
        if given or self.table_name == "utt2split":
            flags = dict.fromkeys(f"{GIVEN_SPLITS[name]} ''" for name in given or ["utt2split"])
            raise UserError(
                "--hold-out makes its own folds, but the corpus has a split or folds of its own.\n"
                f"To set those aside, give {' '.join(flags)}."
            )

    def _doubt_of_shared_ids(self, labels: Mapping[str, Labels]) -> str:
        """Why they may well be different people; empty if nothing suggests it."""
        places = [(speaker, self.value_of[key]) for key, speaker in self.speakers.items()]
        for target, each in labels.items():
            own = [each.table[key] for key in self.speakers]
            if belongs_to_people(places, own) and not belongs_to_people(self.speakers.values(), own):
                return f"differ there in their {target}"
        for value in self.values:
            elsewhere = [values for values in self.values_of_speaker.values() if values != {value}]
            if 2 * sum(value in values for values in elsewhere) > len(elsewhere):
                return f"holding out {value!r} would take most of the other speakers from training"
        return ""

    def remarks(self) -> list[str]:
        """What each fold loses."""
        lines = []
        for value in self.values if self.shared else ():
            if names := [name for name in self.shared if value in self.values_of_speaker[name]]:
                train, test = self.sides(value, list(self.speakers))
                lost = len(self.speakers) - len(train) - len(test)
                lines.append(
                    f"While {self.column} {value} is tested, training lacks {lost} other utterance(s) of its "
                    f"speaker(s) {some_of(names)}."
                )
        return lines

    def caveats(self) -> list[str]:
        """These go into the model too, and so name no one."""
        if not self.shared:
            return []
        return [
            f"{len(self.shared)} speaker id(s) occur in more than one {self.column}. Each counts as one person, who "
            "leaves the training set whenever they are tested. "
            "If the ids merely repeat, give --shared-speakers different."
        ]
