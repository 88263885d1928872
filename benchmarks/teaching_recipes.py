"""Measure the default task learner against passive learners and the paper's active one.

    python -m benchmarks.teaching_recipes step_annotations.csv [--runs N] [--only PART]

The file is annotation_csv/step_annotations.csv of CaptainCook4D (Peddi et al., arXiv:2312.14556),
in the GitHub repository CaptainCook4D/annotations. Simulated teachers follow the chains counted
from it. The learner's constants were tuned on the other half of the recipes, with other seeds.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np

from active_tactile.tasks import TaskLearner
from active_tactile.tasks.teachers import SimulatedTeacher
from benchmarks import markdown
from benchmarks.task_chains import patterns, recipes

TEACHERS = {"literal": {}, "10% wrong": {"wrong": 0.1}, "fuzzy": {"cutoff": 0.175}}
FIRST_SEED = 50_000


def teachers(tables, runs, kind="literal"):
    """Every learner sees the same demonstrations."""
    for index, table in enumerate(tables):
        for run in range(runs):
            yield SimulatedTeacher(table, FIRST_SEED + 1000 * index + run, **TEACHERS[kind])


def teach(tables, runs, kind, demonstrations, **options):
    """Each field of `Record`, as (tables × runs, demonstrations)."""
    records = [
        asdict(teacher.teach(TaskLearner(teacher.steps, seed=seed, **options), demonstrations))
        for seed, teacher in enumerate(teachers(tables, runs, kind))
    ]
    return {name: np.array([record[name] for record in records]) for name in records[0]}


def passive_errors(tables, runs):
    """After 10 demonstrations: with the default prior, and with a Dirichlet of α = 2/n."""
    errors = []
    for teacher in teachers(tables, runs):
        learner = TaskLearner(teacher.steps, asking="never")
        learner.recall(teacher.demonstrate() for _ in range(10))
        alpha = learner.counts + 2 / len(teacher.table)
        dirichlet = alpha / alpha.sum(1, keepdims=True)
        errors.append((teacher.error(learner.table()), teacher.error(dirichlet)))
    return np.transpose(errors)


def ratio(errors, baseline):
    """The ratio of means of paired runs, with its standard error."""
    value = errors.mean() / baseline.mean()
    spread = (errors - value * baseline).std(ddof=1) / baseline.mean() / np.sqrt(len(errors))
    return markdown.with_error(value, spread)


def against_passive(tables, runs):
    passive, dirichlet = passive_errors(tables, runs)
    rows = []
    for asking in ("always", "threshold"):
        for kind in TEACHERS:
            taught = teach(tables, runs, kind, 10, asking=asking)
            questions, steps = taught["questions"].sum(0), taught["steps"].sum(0)
            spans = (slice(None), slice(3), slice(-3, None))
            rates = [questions[span].sum() / steps[span].sum() for span in spans]
            negative = f"{taught['negatives'].sum() / questions.sum():.0%}"
            error = ratio(taught["errors"][:, -1], passive)
            rows.append((asking, kind, error, "{:.2f} ({:.2f} → {:.2f})".format(*rates), negative))
    header = [
        "Asking",
        "Teacher",
        "Error ÷ passive",
        "Questions a step (first → last 3)",
        "Negative",
    ]
    print(markdown.table(header, rows))
    print(f"Passive error: {passive.mean():.3f} nats, {ratio(passive, dirichlet)} × α = 2/n's.\n")


def against_paper(tables, runs):
    rows = []
    # The patterns have no rare transitions, so a fuzzy teacher would answer as a literal one.
    cases = [("Four patterns", patterns(), "literal")]
    cases += [("Recipes", tables, kind) for kind in ("literal", "fuzzy")]
    for name, chains, kind in cases:
        paper = teach(chains, runs, kind, 20, preset="paper", asking="always")
        ours = teach(chains, runs, kind, 10)
        goal, spent = paper["errors"][:, -1].mean(), paper["questions"].sum(1).mean()
        reached = np.flatnonzero(ours["errors"].mean(0) <= goal)
        cost = ("over 10", "")
        if reached.size:
            needed = reached[0] + 1
            asked = ours["questions"][:, :needed].sum(1).mean()
            cost = (f"{needed} of 20", f"{asked:.1f} of {spent:.0f} ({asked / spent:.2f})")
        rows.append((name, kind, f"{goal:.2f}", *cost))
    header = ["Tasks", "Teacher", "Paper's error after 20", "Demonstrations", "Questions"]
    print(markdown.table(header, rows))


def stopping(tables, runs):
    """When `can_stop` first holds for a literal teacher, and how the questions thin out before."""
    rows = []
    for name, chains in (("Four patterns", patterns()), ("Recipes", tables)):
        ends, late = [], []
        for teacher in teachers(chains, runs):
            learner = TaskLearner(teacher.steps)
            while not learner.can_stop and learner.demonstrations < 200:
                record = teacher.teach(learner, 1)
                if 20 < learner.demonstrations <= 30:
                    late.append((*record.questions, *record.steps))
            ends.append((learner.demonstrations, learner.expected_error(), *record.errors))
        needed, expected, actual = np.mean(ends, axis=0)
        rate = f"{np.divide(*np.sum(late, axis=0)):.2f}" if late else "–"
        rows.append((name, f"{needed:.0f}", f"{expected:.3f}", f"{actual:.3f}", rate))
    header = ["Tasks", "Stops after", "Expected error", "True error", "Questions a step, 21 to 30"]
    print(markdown.table(header, rows))


PARTS = {"passive": against_passive, "paper": against_paper, "stopping": stopping}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--runs", type=int, default=1, help="of each task")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--tuning", action="store_true", help="use the recipes that were tuned on")
    arguments = parser.parse_args()
    tables = recipes(arguments.annotations, arguments.tuning)
    for name in [arguments.only] if arguments.only else PARTS:
        PARTS[name](tables, arguments.runs)


if __name__ == "__main__":
    main()
