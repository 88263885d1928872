"""Measure the task learner on random tasks with choices, optional steps and parts in any order.

    python -m benchmarks.teaching_choices [--tasks N] [--tuning] [--only careful|slipping]

The teacher is simulated, and knows nothing of habits. `benchmarks.random_tasks` judges the runs.
"""

import argparse
from collections import defaultdict

import numpy as np

from active_tactile.tasks import END, TaskLearner
from benchmarks import markdown
from benchmarks.random_tasks import demonstrate, draw_task, is_valid, steps_of, truthful_teacher

TUNING_SEED, REPORT_SEED = 1, 2027
RUNS = 20
MOST_DEMONSTRATIONS = 15
# The share of wrong answers, and of demonstrations with a slip.
TEACHERS = {"careful": 0.0, "slipping": 0.1}


def mistaken(task, rng):
    """A run that one mistake makes invalid: a step left out, moved, added or done twice, or an end
    too soon."""
    steps = sorted(steps_of(task))
    while True:
        run = demonstrate(task, rng)
        if len(run) < 2:
            continue
        at, kind = rng.integers(len(run)), rng.integers(5)
        if kind == 0:
            del run[at]
        elif kind == 1:
            run.insert(rng.integers(len(run)), run.pop(at))
        elif kind == 2:
            run.insert(at, str(rng.choice([step for step in steps if step not in run] or steps)))
        elif kind == 3:
            run.insert(rng.integers(at, len(run)) + 1, run[at])
        else:
            run = run[: max(at, 1)]
        if not is_valid(task, run):
            return run


def lesson(task, rng, slips):
    """The learner after each demonstration."""
    doing, erring, knowing = rng.spawn(3)
    truth, learner = truthful_teacher(task, knowing), TaskLearner(sorted(steps_of(task)))
    while True:
        for step in (mistaken if doing.random() < slips else demonstrate)(task, doing):
            if question := learner.observe(step):
                answer = truth(question.kind, question.options)
                if erring.random() < slips:
                    answer = {"yes": "no", "no": "yes"}.get(answer, answer)
                learner.answer(answer)
        learner.finish()
        yield learner


def robot_run(learner, rng):
    """Any ready step will do, and so will the end once nothing remains."""
    run = learner.follow()
    while choices := sorted(run.ready):
        if (step := rng.choice(choices + [END] * (bool(run.done) and not run.remaining))) == END:
            break
        run.observe(step)
    return run.done


def is_accepted(learner, steps):
    run = learner.follow()
    for step in steps:
        if step not in run.ready or run.observe(step) or run.broken:
            return False
    return not (run.observe(END) or run.broken)


def alarms(learner, steps):
    run = learner.follow()
    return any(run.observe(step) or run.broken for step in [*steps, END])


def validity(learner, task, rng):
    return np.mean([is_valid(task, robot_run(learner, rng)) for _ in range(RUNS)])


def measure(task, rng, slips, stopping):
    teaching, rng = rng.spawn(2)
    found, enough = {}, not stopping
    for shown, learner in enumerate(lesson(task, teaching, slips), 1):
        if shown in (5, 10):
            found[f"Valid after {shown}"] = validity(learner, task, rng)
            runs = [demonstrate(task, rng) for _ in range(RUNS)]
            found[f"Accepted after {shown}"] = np.mean([is_accepted(learner, r) for r in runs])
        if shown == 10:
            mistakes = [mistaken(task, rng) for _ in range(RUNS)]
            found["Mistakes that raise an alarm"] = np.mean([alarms(learner, r) for r in mistakes])
            found["Questions a step"] = learner.answers / sum(map(len, learner.finished))
        if not enough and (enough := learner.can_stop):
            valid = np.mean([validity(learner, task, rng) for _ in range(2)])
            found["Enough, with over 5% of runs invalid"] = 1 - valid > 0.05 + 1e-9
            found["Enough by 10"] = shown <= 10
        if shown >= (10 if enough else MOST_DEMONSTRATIONS):
            break
    if stopping:
        found[f"Enough by {MOST_DEMONSTRATIONS}"] = enough
        found.setdefault("Enough by 10", False)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tasks", type=int, default=200)
    parser.add_argument("--tuning", action="store_true", help="use the tasks that were tuned on")
    parser.add_argument("--only", choices=TEACHERS)
    arguments = parser.parse_args()
    seed = TUNING_SEED if arguments.tuning else REPORT_SEED
    for teacher in [arguments.only] if arguments.only else TEACHERS:
        figures = defaultdict(list)
        for index in range(arguments.tasks):
            rng = np.random.default_rng([seed, index])
            slips = TEACHERS[teacher]
            for name, value in measure(draw_task(rng), rng, slips, stopping=not slips).items():
                figures[name].append(100 * value)
        rows = [
            (name, f"{np.mean(all):.1f} ± {np.std(all) / len(all) ** 0.5:.1f}", len(all))
            for name, all in sorted(figures.items())
        ]
        print(markdown.table([f"A {teacher} teacher", "%", "Lessons"], rows), flush=True)


if __name__ == "__main__":
    main()
