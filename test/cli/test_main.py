import configparser
from pathlib import Path

import pytest

from active_tactile.cli.main import main


def test_the_version_is_that_of_the_python_package(capsys):
    setup = configparser.ConfigParser()
    setup.read(Path(__file__).parents[2] / "setup.cfg")
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"active-tactile {setup['metadata']['version']}\n"


def test_a_missing_file_is_named_with_a_remedy(capsys, tmp_path):
    assert main(["inspect", "bag", "--corrections", f"{tmp_path}/labels.yaml"]) == 2
    assert "labels.yaml: No such file or directory; check the path" in capsys.readouterr().err
