"""Measure the task learner on real people's demonstrations of recipes.

    python -m benchmarks.teaching_real DATA [--draws N] [--only PART] [--tuning]

`benchmarks.recipes` says what DATA holds. Only the answers are simulated, from the true graphs.
"""

import argparse
from pathlib import Path

import numpy as np

from active_tactile.tasks import END, TaskLearner, graph
from active_tactile.tasks.models.partial_order import closure, reduction
from benchmarks import markdown, recipes


def draws(chosen, count, sound=False):
    """Each recipe's recordings in so many random orders, as lists of names."""
    for index, recipe in enumerate(chosen):
        recordings = recipe.sound if sound else recipe.recordings
        for draw in range(count):
            rng = np.random.default_rng([14, index, draw])
            yield recipe, [list(map(str, recordings[i])) for i in rng.permutation(len(recordings))]


def recalled(recipe, orders):
    learner = TaskLearner(recipe.steps, asking="never")
    learner.recall(orders)
    return learner


def summary(values, count, scale=1, digits=2):
    """The mean over recipes and draws. Its standard error is that of the recipes' means."""
    means = scale * np.reshape(values, (-1, count)).mean(1)
    return f"{means.mean():.{digits}f} ± {means.std(ddof=1) / np.sqrt(len(means)):.{digits}f}"


def scores(learner, orders):
    """The loss of each step and whether it was the first guess: (steps, 2 predictors, 2)."""
    found = []
    for order in orders:
        run = learner.follow()
        for previous, step in zip([None, *order], [*order, END], strict=True):
            both = (learner.probabilities(previous), run.probabilities())
            found.append([(-np.log(one[step]), max(one, key=one.get) == step) for one in both])
            run.observe(step)
    return np.array(found)


def prediction(chosen, count):
    cells = []
    for shown in (1, 3, 10):
        means = np.array(
            [
                scores(recalled(recipe, orders[:shown]), orders[shown:]).mean(0)
                for recipe, orders in draws(chosen, count)
            ]
        )
        cells.append(
            [
                f"{summary(loss, count)} ({right.mean():.1%})"
                for loss, right in means.transpose(1, 2, 0)
            ]
        )
    rows = zip(("The chain alone", "With memory"), *cells, strict=True)
    print(markdown.table(["Loss in nats (first guess right), after", "1", "3", "10"], list(rows)))


def truthful(recipe, question):
    """Every step of a recipe is done."""
    if question.kind == "order":
        return "yes" if recipe.needs[tuple(map(int, question.options))] else "no"
    return "unknown" if question.is_habit else "yes"


def teach(learner, recipe, order, rng, wrong=0.0):
    """One demonstration. The teacher knows the graph, and not their own habits."""
    for step in order:
        if question := learner.observe(step):
            answer = truthful(recipe, question)
            if rng.random() < wrong:
                answer = {"yes": "no", "no": "yes"}.get(answer, answer)
            learner.answer(answer)
    learner.finish()


def f1(learner, recipe):
    return recipes.f1([tuple(map(int, pair)) for pair in learner.prerequisites()], recipe)


def plain_f1(orders, recipe):
    """Of the pairs that every demonstration orders alike."""
    places = np.array([[order.index(step) for step in recipe.steps] for order in orders])
    alike = (places[:, :, None] < places[:, None]).all(0)
    return recipes.f1(list(map(tuple, np.argwhere(reduction(alike)).tolist())), recipe)


def skips(learner, recipe, orders, rng):
    """Whether each skip was noticed and named, and whether each sound step raised an alarm."""
    noticed, alarms = [], []
    for order in orders:
        run = learner.follow()
        alarms += [bool(run.observe(step) or run.broken) for step in order]
        pairs = np.argwhere(reduction(recipe.needs))
        for before, after in pairs[rng.permutation(len(pairs))[:5]].astype(str).tolist():
            run = learner.follow()
            for step in order[: order.index(before)]:
                run.observe(step)
            noticed.append(before in run.observe(after))
    return noticed, alarms


def prerequisites(chosen, count):
    sizes, rng = (1, 2, 3, 5), np.random.default_rng(14)
    plain = [[plain_f1(o[:size], r) for size in sizes] for r, o in draws(chosen, count, True)]
    rows = [("Pairs ordered alike", *(summary(f, count, 100, 1) for f in np.transpose(plain)))]
    rows[0] += ("0", "", "", "", "")
    for name, asking, wrong in (
        ("No questions", "never", 0),
        ("Questions", "threshold", 0),
        ("One answer in ten wrong", "threshold", 0.1),
    ):
        found, noticed, alarms, asked, denied, claims = [], [], [], [], [], []
        for recipe, orders in draws(chosen, count, sound=True):
            learner = TaskLearner(recipe.steps, asking=asking)
            for order in orders[:5]:
                teach(learner, recipe, order, rng, wrong)
                if learner.demonstrations in sizes:
                    found.append(f1(learner, recipe))
                if learner.demonstrations == 3:
                    asked.append(learner.answers / sum(map(len, orders[:3])))
                    denied += [answer == "no" for _, answer in learner.answered]
                    for edge in graph.prerequisites(learner):
                        true = recipe.needs[int(edge.before), int(edge.after)]
                        claims.append((edge.probability, true))
            seen, raised = skips(learner, recipe, orders[5:], rng)
            noticed, alarms = noticed + seen, alarms + raised
        cells = [summary(column, count, 100, 1) for column in np.reshape(found, (-1, 4)).T]
        shares = (f"{np.mean(noticed):.1%}", f"{np.mean(alarms):.1%}")
        cells += [f"{np.mean(asked):.2f}", f"{np.mean(denied):.0%}" if denied else ""]
        rows.append((name, *cells, "{:.0%}, {:.0%}".format(*np.mean(claims, axis=0)), *shares))
    header = ["F1 after", *map(str, sizes), "Questions a step", "Noes", "Sure, right"]
    header += ["Skips noticed", "False alarms"]
    print(markdown.table(header, rows))


def likeliest(chosen, count):
    """After three recordings, flawed ones too. A robot then does what `predict` says."""
    verdicts = []
    for recipe, orders in draws(chosen, count):
        learner = recalled(recipe, orders[:3])
        needs = np.zeros(recipe.needs.shape, bool)
        for pair in learner.prerequisites():
            needs[tuple(map(int, pair))] = True
        run = learner.follow()
        while not run.finished:
            run.observe(run.predict().step)
        common = set.intersection(*map(set, orders[:3]))
        verdicts.append(
            [
                (common <= set(order), _keeps(order, closure(needs)), _keeps(order, recipe.needs))
                for order in (learner.likeliest_sequence(), run.done)
            ]
        )
    header = ["After 3", "Holds what all showed", "Keeps the learned order", "Keeps the true order"]
    shares = zip(("Likeliest order", "A robot's run"), np.mean(verdicts, axis=0), strict=True)
    print(markdown.table(header, [(name, *(f"{s:.0%}" for s in row)) for name, row in shares]))


def _keeps(order, needs):
    steps = list(map(int, order))
    return all({*np.flatnonzero(needs[:, s])} <= {*steps[:at]} for at, s in enumerate(steps))


def stopping(chosen, count):
    """Where `can_stop` first holds, in lessons that may use every sound recording."""
    rng, ends = np.random.default_rng(14), []
    for recipe, orders in draws(chosen, count, sound=True):
        learner = TaskLearner(recipe.steps)
        while orders and not learner.can_stop:
            teach(learner, recipe, orders.pop(), rng)
        ends.append((learner.can_stop, learner.demonstrations, f1(learner, recipe)))
    stopped, needed, score = np.transpose(ends)
    print(
        f"It has enough in {stopped.mean():.0%} of lessons, after {needed[stopped > 0].mean():.1f} "
        f"demonstrations, at an F1 of {100 * score[stopped > 0].mean():.1f}.\n"
    )


PARTS = {part.__name__: part for part in (prediction, prerequisites, likeliest, stopping)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=10, help="of each recipe's recordings")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--tuning", action="store_true", help="use the recipes that were tuned on")
    arguments = parser.parse_args()
    chosen = recipes.load(arguments.data, arguments.tuning)
    for name in [arguments.only] if arguments.only else PARTS:
        PARTS[name](chosen, arguments.draws)


if __name__ == "__main__":
    main()
