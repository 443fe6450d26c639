"""The exact joint law, over all splits, of the chosen rule and its training errors.

For each rule, walk outward on both sides with a table over (training objects that the rule gets
wrong, that it gets right), and zero the cells in which another rule beats it. Then join the two
sides where the counts add up to l. Every cell is a probability, and every cell trimmed is counted.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import uint64

from riskbound.engines.contest import Floats, Ints, Sequence, binomial, make_contest, must_beat
from riskbound.engines.jit import kernel, subkernel
from riskbound.engines.threads import Progress, run_jobs

#: Objects between two trimmings of a table.
_BATCH = 16
#: A tied group this large enters as one convolution, not object by object.
_LARGE_GROUP = 200
#: Cell updates in a second of one core, and the length of one job.
_CELLS_PER_SECOND = 6e9
_JOB_SECONDS = 0.02


class Law(NamedTuple):
    """`masses[i]` is the probability that `rules[i]` is chosen with `train_errors[i]` errors."""

    rules: Ints
    train_errors: Ints
    masses: Floats
    dropped: float  #: a bound on the probability mass lost to truncation


class Table(NamedTuple):
    """`cells[i, j]` is the chance of `wrong + i` and `right + j` such training objects."""

    cells: Floats
    wrong: int
    right: int


class LawPlan:
    """The work for one sequence and learner: `seconds` estimates it, and `run` does it."""

    def __init__(
        self, sequence: Sequence, train_size: int, learner: str, tolerance: float = 1e-11
    ) -> None:
        self._contest = contest = make_contest(sequence, train_size, learner, tolerance / 4)
        self._allowance = tolerance / 2 / len(contest.errors)  # for each rule
        walk = contest.rightward
        self._groups = walk.rises + walk.sinks
        self._large = np.flatnonzero(self._groups >= _LARGE_GROUP)

        # A table spans about 13 standard deviations each way.
        variance = contest.share * (1 - contest.share)
        objects = contest.size - contest.neutral
        side = 13 * math.sqrt(variance * objects / 4) + _BATCH / 2
        passes = np.minimum(self._groups, 24 * np.sqrt(variance * self._groups) + 2).sum()
        joining = 4 * (side + 13 * math.sqrt(variance * contest.neutral))
        self._rule_seconds = side**2 * (passes / 2 + joining) / _CELLS_PER_SECOND
        self.seconds = self._rule_seconds * len(contest.errors)

    def run(self, *, threads: int | None = None, progress: Progress | None = None) -> Law:
        """Compute the law, a few rules in each job."""
        contest = self._contest
        floor = self._allowance * contest.size_chance * 1e-3
        correct = contest.neutral - contest.neutral_errors
        neutral = [binomial(n, contest.share, floor) for n in (contest.neutral_errors, correct)]
        hopeless = contest.chance < self._allowance
        rules = np.flatnonzero(~hopeless).tolist()
        n_jobs = min(len(rules), max(4, math.ceil(self.seconds / _JOB_SECONDS)))
        if self.seconds < _JOB_SECONDS / 50:
            threads = 1

        def work(job: int) -> list[tuple[int, int, Floats, float]]:
            return [(p, *self._rule_law(p, neutral)) for p in rules[job::n_jobs]]

        jobs = run_jobs(work, range(n_jobs), threads=threads, progress=progress)
        chosen, fewest, masses, lost = zip(*(row for job in jobs for row in job), strict=True)
        lengths = np.array([len(row) for row in masses])
        starts = np.cumsum(lengths) - lengths
        tails = sum(2 * floor for low, kept in neutral if len(kept) > 1)
        return Law(
            rules=np.repeat(chosen, lengths) + contest.start,
            train_errors=np.repeat(fewest - starts, lengths) + np.arange(lengths.sum()),
            masses=np.concatenate(masses) / contest.size_chance,
            dropped=contest.dropped
            + float(contest.chance[hopeless].sum())
            + (sum(lost) + tails) / contest.size_chance,
        )

    def _rule_law(self, p: int, neutral: list[tuple[int, Floats]]) -> tuple[int, Floats, float]:
        """Rule p's fewest training errors, the masses from there up, and the mass lost."""
        contest = self._contest
        offset = contest.ranking.offset
        strict_left, strict_right = must_beat(contest.ranking, contest.ranking.level[p])
        back = len(self._groups) - p
        sides = [
            (contest.leftward, back, (offset[:p] + strict_left[:p])[::-1] - offset[p]),
            (contest.rightward, p, offset[p + 1 :] + strict_right[p + 1 :] - offset[p]),
        ]
        # Start with the side that the best rule is on. The less mass survives it, the less
        # precision the other side needs.
        if p < contest.errors.argmin():
            sides.reverse()
        tables, lost, survived = [], 0.0, 1.0
        for walk, start, barriers in sides:
            allowance = self._allowance * contest.size_chance / (2 * survived)
            table, trimmed = self._side(walk.sinks[start:], walk.rises[start:], barriers, allowance)
            lost += trimmed * survived
            survived *= table.cells.sum()
            if survived < self._allowance * contest.size_chance / 2:
                return 0, np.empty(0), lost + survived
            tables.append(table)
        (left, right), ((wrong_low, wrong), (right_low, correct)) = tables, neutral
        fewest = left.wrong + right.wrong + wrong_low
        spare = contest.train_size - fewest - left.right - right.right - right_low
        widened = _convolve(right.cells.T.copy(), correct)
        return fewest, _join(_convolve(left.cells, wrong), widened, spare), lost

    def _side(
        self, wrongs: Ints, rights: Ints, barriers: Ints, allowance: float
    ) -> tuple[Table, float]:
        """The table of one side after all its groups, and the mass trimmed from it."""
        share = self._contest.share
        table, lost, done = Table(np.ones((1, 1)), 0, 0), 0.0, 0
        # Each object adds one row or column, so this many can ever be trimmed.
        floor = allowance / (self._contest.size - self._contest.neutral + 2)
        large = np.flatnonzero(wrongs + rights >= _LARGE_GROUP) if len(self._large) else ()
        if len(large):
            wrongs, rights = wrongs.copy(), rights.copy()
        for stop in [*large, len(barriers)]:
            groups = slice(done, stop)
            *parts, trimmed = _walk(
                *table, wrongs[groups], rights[groups], barriers[groups], share, floor
            )
            table, lost, done = Table(*parts), lost + trimmed, stop
            if stop < len(barriers) and table.cells.size:
                wrong_low, wrong = binomial(wrongs[stop], share, floor / 4)
                right_low, right = binomial(rights[stop], share, floor / 4)
                cells = _convolve(_convolve(table.cells.T.copy(), right).T.copy(), wrong)
                table = Table(cells, table.wrong + wrong_low, table.right + right_low)
                lost += floor
                wrongs[stop] = rights[stop] = 0  # only its barrier is left
        return table, lost


@kernel
def _walk(
    cells: Floats,
    wrong: int,
    right: int,
    wrongs: Ints,
    rights: Ints,
    barriers: Ints,
    share: float,
    floor: float,
) -> tuple[Floats, int, int, float]:
    """Add groups of objects to a table. After group g, right - wrong must be `barriers[g]` or more.

    The table is flat, with spare columns for the batch, so that each object is one long blend.
    """
    stay = 1 - share
    rows, columns = cells.shape
    old, width, first = cells.reshape(cells.size), columns, 0
    lowest = right - (wrong + rows - 1)  # of right - wrong, over the cells that may hold mass
    lost, g = 0.0, 0
    while True:
        for edge in range(4):  # top, bottom, left, right
            while rows > 0 and columns > 0:
                at = first + (0, (rows - 1) * width, 0, columns - 1)[edge]
                count, step = (columns, 1) if edge < 2 else (rows, width)
                mass = _edge_mass(old, at, count, step, floor)
                if mass >= floor:
                    break
                lost += mass
                rows, columns = (rows - 1, columns) if edge < 2 else (rows, columns - 1)
                first += (width, 0, 1, 0)[edge]
                wrong, right = wrong + (edge == 0), right + (edge == 2)
        if rows == 0 or columns == 0:
            return np.zeros((0, 0)), wrong, right, lost

        stop, more_rows, more_columns = g, 0, 0
        while stop < len(barriers) and more_rows + more_columns < _BATCH:
            more_rows, more_columns = more_rows + wrongs[stop], more_columns + rights[stop]
            stop += 1
        finished = g == len(barriers)
        new_width = columns + more_columns
        start = 0 if finished else new_width  # a row of zeros above the table
        new = np.zeros(start + (rows + more_rows) * new_width)
        for i in range(rows):
            source, target = uint64(first + i * width), uint64(start + i * new_width)
            for j in range(uint64(columns)):
                new[target + j] = old[source + j]
        if finished:
            return new.reshape((rows, columns)), wrong, right, lost
        old, new = new, np.zeros(len(new))
        width, first, columns = new_width, start, new_width

        while g < stop:
            for added in range(wrongs[g] + rights[g]):
                is_wrong = added < wrongs[g]
                rows, lowest = rows + is_wrong, lowest - is_wrong
                at, moved = uint64(first), uint64(first - (width if is_wrong else 1))
                for j in range(uint64(rows * width)):
                    new[at + j] = stay * old[at + j] + share * old[moved + j]
                old, new = new, old
            lowest = max(lowest, right - (wrong + rows - 1))
            for height in range(lowest, min(barriers[g], right + width - wrong)):
                column = height + wrong - right  # where this diagonal crosses row 0
                for i in range(max(0, -column), min(rows, width - column)):
                    old[uint64(first + i * (width + 1) + column)] = 0.0
            lowest = max(lowest, barriers[g])
            g += 1


@subkernel
def _edge_mass(cells: Floats, at: int, count: int, step: int, enough: float) -> float:
    """The sum of a row or a column, or `enough` once it is known to be that much."""
    if cells[at + count // 2 * step] >= enough:
        return enough
    mass = 0.0
    for i in range(count):
        mass += cells[uint64(at + i * step)]
    return mass


@kernel
def _convolve(cells: Floats, masses: Floats) -> Floats:
    """Add an independent count with these masses to the row index."""
    rows, columns = cells.shape
    source, target = cells.reshape(cells.size), np.zeros((rows + len(masses) - 1) * columns)
    for k in range(len(masses)):
        at, mass = uint64(k * columns), masses[k]
        for i in range(uint64(len(source))):
            target[at + i] += mass * source[i]
    return target.reshape((rows + len(masses) - 1, columns))


@kernel
def _join(left: Floats, right: Floats, total: int) -> Floats:
    """Masses by errors, over left[wrong, right] and right[right, wrong] that add up to `total`."""
    rights, wrongs = right.shape
    by_size = np.zeros((rights + wrongs - 1, wrongs))
    for r in range(rights):
        for w in range(wrongs):
            by_size[r + w, w] = right[r, w]
    masses = np.zeros(len(left) + wrongs - 1)
    for w in range(len(left)):
        for r in range(max(0, total - w - len(by_size) + 1), min(left.shape[1], total - w + 1)):
            mass, size, at = left[w, r], uint64(total - w - r), uint64(w)
            if mass > 0:
                for i in range(uint64(wrongs)):
                    masses[at + i] += mass * by_size[size, i]
    return masses
