"""Time the task learner.

python -m benchmarks.teaching_speed
"""

import time

import numpy as np

from active_tactile.tasks import TaskLearner
from active_tactile.tasks.models.dirichlet import DirichletChain
from active_tactile.tasks.questions import DISAMBIGUATION_ANSWERS, FREQUENCY_ANSWERS
from active_tactile.tasks.teachers import SimulatedTeacher
from benchmarks import markdown
from benchmarks.task_chains import patterns
from benchmarks.teaching_sampling import sampled_entropy_changes


def timed(call, *arguments):
    """The result, and the processor time in milliseconds."""
    start = time.process_time()
    result = call(*arguments)
    return result, 1e3 * (time.process_time() - start)


def paper_preset():
    """Both methods score the same pool at each step of a lesson with nine actions."""
    chain, rng = DirichletChain(8), np.random.default_rng(0)
    teacher = SimulatedTeacher(patterns()[3], seed=0)
    times, gaps = [], []
    for _ in range(6):
        row = 0
        for column in map(int, teacher.demonstrate()):
            chain.observe(row, column)
            pool = chain.pool(row, column)
            (query, _), fast = timed(chain.choose, row, column, "always", rng)
            sampled, slow = timed(sampled_entropy_changes, chain.alpha, pool, rng)
            times.append((fast, slow))
            gaps.append(np.abs(sampled - chain.entropy_changes(pool)).max())
            answers = FREQUENCY_ANSWERS if query.adverb else DISAMBIGUATION_ANSWERS
            chain.learn(query, rng.choice(answers))
            row = column + 1
        chain.observe(row, 8)
    fast, slow = np.median(times, axis=0)
    print(
        f"Paper preset, 9 actions: {fast:.2f} ms by quadrature, {slow:.0f} ms by sampling, "
        f"{slow / fast:.0f} times faster. Largest difference in ΔH: {max(gaps):.3f} nats.\n"
    )


def default_preset(steps, demonstrations):
    """Each call of a lesson with a choice in every ten steps, whose teacher swaps nearby ones."""
    rng = np.random.default_rng(0)
    learner = TaskLearner(map(str, range(steps)), asking="always")
    times = {name: [] for name in ("step", "finish", "follow")}
    for _ in range(demonstrations):
        left_out = [at + rng.choice([2, 4]) for at in range(0, steps - 5, 10)]
        order = np.argsort(np.arange(steps) + rng.normal(0, 1, steps))
        order = [str(step) for step in order if step - step % 2 not in left_out]
        for step in order:
            question, spent = timed(learner.observe, step)
            times["step"].append(spent)
            if question:
                learner.answer(rng.choice(question.answers))
        times["finish"].append(timed(learner.finish)[1])
    run = learner.follow()
    times["follow"] = [timed(run.observe, step)[1] + timed(run.predict)[1] for step in order]
    undo = timed(learner.undo)[1] + timed(learner.predict)[1]
    medians = [np.median(times["finish"]), np.median(times["follow"]), undo]
    cells = (*np.percentile(times["step"], [50, 99, 100]), *medians)
    return steps, demonstrations, *(f"{ms:.1f}" for ms in cells)


def main():
    paper_preset()
    rows = [default_preset(*case) for case in ((9, 20), (25, 12), (200, 4))]
    header = ["Steps", "Demonstrations", "A step with its question (ms)", "99th percentile"]
    print(markdown.table([*header, "Slowest", "`finish`", "A followed step", "`undo`"], rows))


if __name__ == "__main__":
    main()
