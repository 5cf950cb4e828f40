"""How the figures came about, in words that a paper can use. It says only what applies to these jobs."""

import math
from collections.abc import Iterator
from importlib.metadata import version

from arena.report.document import Section
from arena.report.sections.setup import agents_table, game_sentence, prompts_sentence
from arena.report.subject import Subject, own_seats
from arena.report.wording import counted, listed, number


def methods(subject: Subject) -> Section:
    parts = (_play(subject), _statistics(subject), _left_out(subject))
    return Section("Methods", [" ".join(part) for part in parts], tables=[agents_table(subject)])


def _play(subject: Subject) -> Iterator[str]:
    league = subject.league
    versions = sorted({floor.run.floor.arena_version or "" for floor in subject.floors})
    players = listed(f"arena {name}" if name else "the first release of arena" for name in versions)
    yield (
        f"The results come from {counted(len(subject.floors), 'floor')} in the job{'s' * bool(league.jobs[1:])} "
        f"{listed(job.path.resolve().name for job in league.jobs)}, played with {players} and ranked with arena "
        f"{version('arena-floor')}."
    )
    if league.is_tasks:
        tasks = counted(len({floor.cell.task for floor in subject.floors}), "task")
        yield f"A floor is one attempt at a task, and is scored by that task's verifier; they cover {tasks}."
    else:
        yield "A floor is one run of one game, and the floors of a duplicate set rotate the agents through the seats."
        if not any(game.conditions.get("version of the rules") is None for game in subject.games.values()):
            yield "They share one seed, so that each agent in the set gets the deals that the others had."
        if suites := sorted({job.record.suite for job in league.jobs if job.record.suite}):
            yield f"The games are those of the suite {listed(suites)}."
        yield from (game_sentence(subject, game) for game in subject.games)
    yield from prompts_sentence(subject)
    if guessable := sum(floor.run.floor.seed_guessable for floor in subject.floors) * (not league.is_tasks):
        yield f"The seed of {counted(guessable, 'floor')} was chosen with --seed, so an agent could have guessed it."
    for job in (job for job in league.jobs if job.record.settled is not None):
        ending = "which happened" if job.record.settled else "which had not happened when it ended"
        yield f"The job {job.path.resolve().name} was to stop once each agent was told from the next, {ending}."


def _statistics(subject: Subject) -> Iterator[str]:
    league, games = subject.league, subject.games
    if any(floor.cell.unit != "reward" for floor in subject.floors):
        yield "A result per 100 rounds is skill: the winnings less their luck, a control variate whose mean is zero."
    yield "Each task is one sample." if league.is_tasks else "Each duplicate set is one sample."
    if any(_is_fitted(subject, game) for game in games):
        yield "Where the opponents varied, the results are fitted to one rating by weighted least squares."
    if league.in_points:
        spreads = listed(f"{number(game.spread or 1)} for {subject.title_of(name)}" for name, game in games.items())
        yield f"Each game's result is divided by a fixed spread ({spreads}), and the score is the mean of these points."
    elif len(games) > 1:
        yield "The games are averaged with equal weights, each in its own unit."
    if any(game["low"] is not None for row in subject.rows for game in row["games"]):
        yield from _intervals(subject)
    else:
        yield f"There are too few {subject.sample}s for intervals, so the order may be chance."
    if any(row["win_rate"] is not None for row in subject.rows):
        yield "A win rate counts a draw as half a win."


def _intervals(subject: Subject) -> Iterator[str]:
    is_tasks, pairs = subject.league.is_tasks, math.comb(len(subject.placed), 2)
    is_pass_or_fail = is_tasks and {score.value for score in subject.league.scores()} <= {0, 1}
    if is_pass_or_fail:
        yield "As every reward is 0 or 1, an agent's 95% interval is Wilson's, with the continuity correction."
    if pairs or not is_pass_or_fail:
        yield (
            f"{'The intervals of differences' if is_pass_or_fail else 'The 95% intervals'} use Student's t with the "
            f"jackknife's variance over {subject.sample}s, plus an allowance for two rare and costly "
            f"{'results' if is_tasks else 'rounds'} that the sample may have missed."
        )
    if not is_tasks:
        yield "Robbins's normal-mixture boundary widens them, so that they hold at every number of sets at once."
    if any(game.pays for game in subject.games.values()):
        yield "They are clipped to " + ("the range of the rewards." if is_tasks else "what a game can pay.")
    if pairs == 1:
        yield "The two agents are told apart if the 95% interval of their difference excludes zero."
    elif pairs:
        yield (
            f"Each of the {pairs:,} pairs is compared at the level 0.05/{pairs} (Bonferroni), and an agent's rank is "
            "the range of places that these comparisons leave open."
        )


def _is_fitted(subject: Subject, game: str | None) -> bool:
    tables = {tuple(sorted(seat.entry for seat in floor.run.floor.results)) for floor in subject.floors_of(game)}
    return len(tables) > 1 and not (subject.games[game].alone or subject.league.is_tasks)


def _left_out(subject: Subject) -> Iterator[str]:
    seats = [(floor, seat) for floor in subject.floors for seat in own_seats(floor)]
    unscored = sum(f.cell.unit == "reward" and f.run.floor.reward.get(seat.seat) is None for f, seat in seats)
    yield from subject.league.left_out or ["No floor was left out."]
    planned = {cell.game for job in subject.league.jobs for cell in job.record.floors}
    if unplayed := sorted(filter(None, planned - {floor.cell.game for floor in subject.floors})):
        yield f"No floor of {listed(unplayed)} has finished, so the score is over the other games only."
    if unscored:
        yield f"Left out: {counted(unscored, 'result')} for which a finished floor gave no score."
    if unplaced := [row["agent"] for row in subject.rows if row["skill"] is None]:
        yield f"There is no place for {listed(unplaced)}, for lack of a score in some game."
    if early := sum(seat.outcome != "finished" for _, seat in seats):
        yield f"A seat that ended early keeps the score that it got; this applies to {early:,} of {len(seats):,}."
