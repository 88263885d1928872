import pytest

from active_tactile.errors import InputError
from active_tactile.tasks.task_file import load_task


def load(folder, text):
    (folder / "tea.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_task(folder / "tea.yaml")


def test_the_sandwich_ships_and_logs_into_the_current_folder():
    task = load_task("sandwich")
    assert task.steps["butter"] == "spread butter"
    assert str(task.log) == "sandwich.log.jsonl"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_names_stay_text(tmp_path, encoding):
    task = load(tmp_path, "steps: [no, on, 1, 010, null, 切る]".encode(encoding))
    assert list(task.steps) == ["no", "on", "1", "010", "null", "切る"]


@pytest.mark.parametrize(
    "text",
    [
        "- boil: boil water\n- pour",
        "Steps:\r\n  boil: boil water\r\n  pour:\r\n",
        "name: tea\ndescription: |\n  " + "Long. " * 99 + "\nsteps: [boil: boil water, pour]",
    ],
)
def test_lists_and_mappings_give_the_same_task(tmp_path, text):
    task = load(tmp_path, text)
    assert (task.name, task.steps) == ("tea", {"boil": "boil water", "pour": ""})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps:\n- a\n- b\n- a", 'line 4: "a" is a step already'),
        ("steps:\n  a: x\n  a: y", 'line 3: "a" is a step already'),
        ("steps:\n- a\n- end", 'line 3: "end" closes'),
        ("steps:\n- a\n-\n", "line 3: a step has no name"),
        ("", "line 1: the task has no steps"),
        ("name: x\nsteps: []", "line 2: the task has no steps"),
        ("steps: [a, b\nname: x", "line 2: broken YAML.*from line 1"),
        ("steps:\n\t- a", "line 2: broken YAML"),
        ("step: [a]", "line 1: unexpected `step`"),
        ("steps:\n- [a, b]", "line 2: expected plain text"),
        ("steps: &x [*x]", "line 1: expected plain text"),
        ("steps: " + "[" * 5000, "nested too deeply"),
        ("steps:\n" + "".join(f"- s{i}\n" for i in range(201)), "line 202: .* at most 200"),
        ("steps: [a\x07]", "character 9: not text"),
        ("steps: [a]\nrules:\n- always: b", "line 3: unknown step 'b'"),
        ("steps: [a]\nrules:\n- always a", "line 3: give one rule a line"),
        ("steps: [a]\nrules: always", "line 2: write `rules:`"),
        ("steps: [a, b]\nrules:\n- order: [a, b]\n- order: [b, a]", "cannot all hold"),
        ("steps: [a]\nrules:\n- always: a\n- not always: a", "both yes and no"),
        ("#" * 2**21, "too large"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_placed(tmp_path, text, message):
    with pytest.raises(InputError, match=f"tea.yaml.*{message}"):
        load(tmp_path, text)


def test_rules_are_read_as_answers(tmp_path):
    task = load(tmp_path, "steps: [a, no]\nrules:\n- Not together: [A, no]\n- one of: [a, no]")
    assert task.rules == (("together", ("a", "no"), "no"), ("one_of", ("a", "no"), "yes"))
