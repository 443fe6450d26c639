"""Agreement with reference values: tiny cases in exact fractions, and the authors' program.

    python benchmarks/reference_values.py FOLDER

FOLDER holds small-exact.json and authors-program.json.
"""

import json
import sys
from fractions import Fraction
from pathlib import Path

import riskbound as rb
from riskbound.engines.contest import LEARNERS


def small_exact_gaps(case):
    names = "up", "down", "neutral_errors", "neutral_correct"
    sequence = rb.ErrorSequence(*(case[name] for name in names))
    for learner in LEARNERS:
        options = {"train_size": case["train_size"], "learner": learner}
        law, means = rb.split_law(sequence, **options), rb.complete_cv(sequence, **options)
        expected = {name: Fraction(value) for name, value in case[learner].items()}
        yield law.overfit_probability(Fraction(case["epsilon"])) - expected["q"]
        for result in (law, means):
            yield from (getattr(result, name) - expected[name] for name in ("ccv", "eof"))


def authors_gaps(case):
    sequence = rb.ErrorSequence.from_counts(case["counts"], size=case["size"])
    law = rb.split_law(sequence, train_size=case["train_size"], learner=case["learner"])
    name = case["quantity"]
    value = law.overfit_probability(float(name[2:])) if name[:2] == "q_" else getattr(law, name)
    yield value - case["value"]


if __name__ == "__main__":
    for file, gaps_of in (("small-exact", small_exact_gaps), ("authors-program", authors_gaps)):
        cases = json.loads(Path(sys.argv[1], f"{file}.json").read_text())["cases"]
        gaps = [abs(gap) for case in cases for gap in gaps_of(case)]
        print(f"{file}.json: {len(gaps)} values, largest gap {max(gaps):.1e}")
