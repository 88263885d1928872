import io
import json
import os
import pty
import subprocess
import sys

import pytest

from active_tactile.cli.main import main

PROGRAM = "import sys; from active_tactile.cli.main import main; sys.exit(main())"
COMMAND = [sys.executable, "-c", PROGRAM, "teach"]


@pytest.fixture
def teach(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(typed, *arguments):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed.replace("|", "\n")))
        return main(["teach", *arguments]), *capsys.readouterr()

    return run


def test_each_answer_gets_a_line_saying_what_changed(teach):
    status, said, _ = teach("bread|butter|ham|y|close|end", "sandwich")
    assert status == 0
    assert "do you have to take a slice of bread before you spread butter?" in said
    assert "Noted: bread comes before butter." in said
    assert "Likeliest order: bread → butter → ham → close" in said


def test_it_learns_from_a_table_and_resumes(teach, tmp_path):
    (tmp_path / "past.csv").write_text("Lunches\n" + "bread;ham;close\n" * 20)
    _, said, _ = teach("bread|toast|undo|ham|close|end", "sandwich", "--demonstrations", "past.csv")
    assert "Saw toast. That surprised me" in said
    assert "38% of enough. I have not seen toast, butter, cheese, tomato and lettuce" in said
    summary = json.loads(teach("", "sandwich", "--json")[1])
    assert summary["demonstrations"] == 21
    assert summary["after"]["bread"]["ham"] > 0.99


def test_names_stay_text_and_win_over_commands(teach, tmp_path):
    (tmp_path / "odd.yaml").write_text("steps: ['[bold]x[/]', ':smile:', undo, no, 1, add salt]")
    typed = "[bold]x[/]|:smile:|undo|no|/undo|add salt|add 切る|切る|1|end"
    _, said, _ = teach(typed, "odd.yaml", "--asking", "never")
    assert "order: [bold]x[/] → :smile: → undo → add salt → 切る → 1" in said


def test_a_piped_mistake_ends_with_one_line_and_keeps_what_came_before(teach):
    status, _, error = teach("bread|jam|ham", "sandwich")
    assert status == 2
    assert error.count("\n") == 1
    assert "unknown step 'jam'; the steps are: bread, toast" in error
    assert "In progress: bread\n" in teach("", "sandwich")[1]


def test_at_a_terminal_a_mistake_is_survived_and_tab_completes(tmp_path):
    keyboard, terminal = pty.openpty()
    options = {"stdin": terminal, "stdout": terminal, "cwd": tmp_path}
    with subprocess.Popen([*COMMAND, "sandwich"], **options) as process:
        os.close(terminal)
        for typed, reply in [(b"", b"step>"), (b"jam\n", b"step>"), (b"let\t\n", b"Saw lettuce.")]:
            os.write(keyboard, typed)
            screen = b""
            while reply not in screen:
                screen += os.read(keyboard, 4096)
        os.write(keyboard, b"quit\n")
    os.close(keyboard)
    assert process.returncode == 0


@pytest.mark.parametrize("heard", [1, 57])
def test_kill_9_loses_no_acknowledged_step(teach, tmp_path, heard):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "sandwich"], cwd=tmp_path, **pipes) as process:
        process.stdin.write("bread\nham\n" * 2000)
        process.stdin.flush()
        acknowledged = 0
        while acknowledged < heard:
            acknowledged += process.stdout.readline().startswith("Saw")
        assert "someone else is teaching" in teach("", "sandwich")[2]
        process.kill()
        acknowledged += process.stdout.read().count("Saw")
    progress = teach("", "sandwich")[1].split("In progress: ")[1].splitlines()[0]
    assert len(progress.split(" → ")) - acknowledged in (0, 1)


def test_a_bad_seed_is_not_blamed_on_the_log(teach, tmp_path):
    status, _, complaint = teach("", "sandwich", "--seed=-1")
    assert status == 2 and "--seed" in complaint
    assert not list(tmp_path.iterdir())


def test_the_log_is_the_only_file_that_teaching_leaves(teach, tmp_path):
    assert teach("bread", "sandwich")[0] == 0
    assert [file.name for file in tmp_path.iterdir()] == ["sandwich.log.jsonl"]


def test_a_lesson_is_mended_in_the_dialogue(teach):
    typed = 'bread|discard|bread|ham|end|toast|end|discard 2|add "Step 3: mayo": add mayo'
    typed += "|rename ham smoked ham|remove toast|list"
    status, said, _ = teach(typed, "sandwich", "--asking", "never")
    assert status == 0 and "  1  bread → smoked ham\n" in said and "  2  " not in said
    steps = json.loads(teach("", "sandwich", "--json", "--rename", "bread", "bun")[1])["steps"]
    assert (steps[:3], steps[-1]) == (["bun", "butter", "smoked ham"], "Step 3: mayo")


def test_a_taught_task_is_followed_exported_and_compared(teach, tmp_path):
    assert "teach the task first" in teach("", "sandwich", "--follow")[2]
    teach("bread|butter|ham|end|" * 3, "sandwich")
    teach("bread|ham|butter|end|" * 3, "sandwich", "--log", "other.json")
    log = (tmp_path / "sandwich.log.jsonl").read_bytes()
    said = teach("bread|ham|end", "sandwich", "--follow")[1]
    assert "May come now: butter (" in said and "Saw ham. It skipped butter." in said
    assert "The run ended without butter." in said
    assert "butter needs ham" in teach("", "sandwich", "--compare", "other.json")[1]
    assert teach("", "sandwich", "--export", "a.dot", "a.png")[0] == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "the lesson's log" in teach("", "sandwich", "--log=other.json", "--export=other.json")[2]
    assert (tmp_path / "sandwich.log.jsonl").read_bytes() == log


def test_rules_are_stated_listed_changed_and_checked(teach):
    typed = "bread|ham|end|bread|cheese|end|" * 2 + "tell not together ham cheese|answers"
    said = teach(f"{typed}|change 1 y|check|n", "sandwich", "--asking", "never")[1]
    assert "  1  May you both add ham and add cheese in the same run? No." in said
    assert "Noted: ham and cheese may both be done." in said
    assert said.count("Noted: ") == 3
    assert "unknown step 'jam'" in teach("tell always jam", "sandwich")[2]


def test_a_branch_is_wanted_shared_and_exported(teach, tmp_path):
    said = teach("bread|ham|end|bread|cheese|end|" * 3, "sandwich", "--asking", "never")[1]
    assert "Choice A: exactly one of (ham) or (cheese)" in said
    typed = "bread|begin cheese|fail cheese|cheese|ham"
    said = teach(typed, "sandwich", "--follow", "--want", "cheese")[1]
    assert "May come now: ham" not in said and "nothing, until cheese is done" in said
    assert "That breaks the rule “ham and cheese are never both done”." in said
    assert teach("", "sandwich", "--export", "s.pddl", "s.dot")[0] == 0
    assert (tmp_path / "s-problem.pddl").exists()
    assert "A: exactly one" in (tmp_path / "s.dot").read_text()
