"""What a report is about: a league and its leaderboard, with the words for both."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from arena.ranking.league import League, Played
from arena.records.events import Json
from arena.records.job import GameRecord
from arena.records.results import SeatResult


@dataclass(frozen=True)
class Subject:
    league: League
    rows: list[Json]

    @cached_property
    def agents(self) -> list[str]:
        """Best first."""
        return [row["agent"] for row in self.rows]

    @cached_property
    def placed(self) -> list[Json]:
        return [row for row in self.rows if row["skill"] is not None]

    @cached_property
    def floors(self) -> list[Played]:
        """Those that are ranked."""
        return [floor for floor in self.league.floors if floor.is_ranked]

    @cached_property
    def games(self) -> dict[str | None, GameRecord]:
        """Those that have a ranked floor."""
        played = {floor.game.name for floor in self.floors}
        return {name: game for name, game in self.league.games.items() if name in played}

    @property
    def has_intervals(self) -> bool:
        return any(row["low"] is not None for row in self.rows)

    @property
    def measure(self) -> str:
        return "Score" if self.league.in_points else "Reward" if self.rows[0]["unit"] == "reward" else "Skill"

    @property
    def unit(self) -> str:
        return "mean reward" if (unit := str(self.rows[0]["unit"])) == "reward" else unit

    @property
    def axis(self) -> str:
        return "Mean reward" if self.measure == "Reward" else f"{self.measure} ({self.unit})"

    @property
    def sample(self) -> str:
        return "task" if self.league.is_tasks else "set"

    def title_of(self, game: str | None) -> str:
        return game or self.games[game].world

    def slug_of(self, game: str | None) -> str:
        """For the names of files. One that has lost part of the title is told from the others by its number."""
        title = self.title_of(game)
        slug = "-".join(re.findall(r"[a-z0-9]+", title.lower()[:60]))
        return slug if slug == title else f"{slug}_{list(self.games).index(game) + 1}"

    def id_of(self, game: str | None) -> str | None:
        """What its world calls it, since a suite may give it another name."""
        return next(self.floors_of(game)[0].run.events()).payload["settings"].get("game") or None

    def floors_of(self, game: str | None) -> list[Played]:
        return [floor for floor in self.floors if floor.game.name == game]

    def seats_of(self, agent: str) -> Iterator[tuple[Played, SeatResult]]:
        """On the ranked floors."""
        return ((floor, seat) for floor in self.floors for seat in own_seats(floor) if seat.entry == agent)

    def name_of(self, floor: Played) -> str:
        return f"{floor.run.path.parent.resolve().name}/{floor.cell.name}" if self.league.jobs[1:] else floor.cell.name


def own_seats(floor: Played) -> list[SeatResult]:
    """Without the bots that only fill the table."""
    return [seat for seat in floor.run.floor.results if seat.entry not in floor.game.fillers]
