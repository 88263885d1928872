import pytest

from active_tactile.errors import InputError
from active_tactile.tasks.demonstrations import parse_demonstrations
from active_tactile.tasks.steps import Steps


def parse(text, steps=("bread", "ham", "1")):
    rows = [(line, row.split(",")) for line, row in enumerate(text.split("/"), 1)]
    return parse_demonstrations(rows, Steps(steps), "past.csv")


@pytest.mark.parametrize(
    "text",
    [
        "bread,ham/bread,1,ham",
        "My lunches/first,second,third/Bread,HAM,/bread,1,ham",
        "bread,ham,end/bread,1,ham,end",
        "demonstration,step/1,bread/1,ham/2,bread/2,1/2,ham",
        "Lunches/Step Name,time,Demo_ID/bread,0,a/bread,0,b/ham,1,a/1,1,b/ham,2,b",
        "run,action/a,bread/,ham/b,bread/,1/,ham",
        "demonstration,step 1,step 2,step 3/Monday,bread,ham/Tuesday,bread,1,ham",
        "bread/ham/end/bread/1/ham/end",
    ],
)
def test_layouts_give_the_same_demonstrations(text):
    assert parse(text) == [["bread", "ham"], ["bread", "1", "ham"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bread,ham/bread,jam", "line 2: unknown step 'jam'; the steps are: bread, ham, 1"),
        ("brad,ham/bread,ham", "line 1: unknown step 'brad'"),
        ("tea,milk/tea", "line 1: unknown step 'tea'"),
        ("demo,step/1,bread/1,", "line 3: the step is missing"),
        ("demo,step/,bread/1,ham", "line 2: the demonstration is not named"),
        ("bread,end,ham", 'line 1: the demonstration goes on after "end"'),
        ("step/bread/ham/bread", "unclear where a demonstration ends"),
        ("demo,step", "holds no demonstration"),
    ],
)
def test_a_mistake_is_placed(text, message):
    with pytest.raises(InputError, match=f"past.csv.*{message}"):
        parse(text)
