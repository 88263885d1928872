import os
import subprocess
import sys

_PROGRAM = """
from active_tactile.features.compiled import compiled
print(compiled("(f8,)")(lambda x: 2 * x)(1.5))
import coverage
print(coverage.__version__)
"""


def test_code_compiles_beside_an_old_coverage_and_with_nowhere_to_cache_it(tmp_path):
    """A function given with -c has no file, so numba finds no place for its cache."""
    (tmp_path / "coverage.py").write_text('__version__ = "7.4.4"')
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    done = subprocess.run(
        [sys.executable, "-c", _PROGRAM],
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["3.0", "7.4.4"], done.stderr
