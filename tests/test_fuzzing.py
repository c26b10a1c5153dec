import subprocess
import sys

import pytest

from tests.files import ROOT


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
def test_damaged_files_and_odd_options_give_no_traceback_hang_or_runaway_allocation():
    result = subprocess.run([sys.executable, "-m", "tests.fuzzing", "400"], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
