import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from fuzzyseg import read_labels
from tests.files import FUZZYSEG, ROOT, SAMPLES, run

SHAPES = SAMPLES / "shapes.png"
BENCH = ["bench", "--sizes", "80x60", "--distances", "euclidean", "--inits", "GA", "--repeats", 3]


@pytest.mark.parametrize(
    "options",
    [
        ["-m", 1],
        ["-c", 1],
        ["-c", "many"],
        ["--distance", "city"],
        ["--noise", "gaussian:-1"],
        ["--shard", "5/4"],
        ["--save", "x"],
        ["--what"],
    ],
    ids=str,
)
def test_wrong_usage_is_one_line_and_status_2(fuzzy, options):
    result = fuzzy("segment", SHAPES, *options)
    assert (result.exit_code, len(result.errors), result.stdout) == (2, 1, "")


def test_choices_ignore_case_and_take_the_papers_names(fuzzy):
    (record,) = fuzzy("segment", SHAPES, "--distance", "Mahalanobis", "--init", "GA", "-c", "AUTO", "--json").records
    assert (record["settings"]["distance"], record["settings"]["init"], record["clusters"]) == (
        "mahalanobis",
        "genetic",
        7,
    )


def test_results_go_to_stdout_and_quiet_keeps_only_warnings(fuzzy):
    loud, quiet = fuzzy("segment", SHAPES), fuzzy("segment", SHAPES, "-q", "--max-iter", 1)
    assert "total" in loud.stdout and "shapes_mask.png" in loud.stdout and not loud.errors
    assert quiet.stdout == "" and "not converged" in quiet.errors[0] and quiet.exit_code == 0


def test_a_failure_is_a_record_too_and_an_odd_name_stays_on_one_line(fuzzy):
    result = fuzzy("segment", "no\nsuch\x1b[0m.png", "--json")
    assert result.exit_code == 1 and len(result.errors) == 1 and "\x1b" not in result.stderr
    assert result.records[0]["status"] == "failed" and "No such file" in result.records[0]["error"]


def test_help_imports_nothing_heavy():
    result = run("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "A research tool" in result.stdout and "click" in result.stderr and "numpy" not in result.stderr


def test_a_progress_bar_shows_on_a_terminal_only(tmp_path):
    pty = pytest.importorskip("pty")
    arguments = ["segment", SHAPES, "-o", tmp_path, "--noise", "uniform", "-c", 60, "--tol", 0, "--max-iter", 400]
    assert "it/s" not in run(*arguments).stderr
    reader, terminal = pty.openpty()
    pytest.importorskip("termios").tcsetwinsize(terminal, (24, 100))
    code = "import fuzzyseg.cli.printing as p, fuzzyseg.cli.main as m; p._BAR_AFTER = 0; m.main()"
    subprocess.run(
        [FUZZYSEG[0], "-c", code, *map(str, arguments)], stderr=terminal, stdout=subprocess.DEVNULL, check=True
    )
    assert b"fitting" in os.read(reader, 4096)


@pytest.mark.parametrize("name", ["noisy.png", "noisy.tif", "noisy.pgm"])
@pytest.mark.parametrize("source", [SHAPES, SAMPLES / "mammo.dcm"], ids=["colour", "grey"])
def test_the_noise_command_writes_what_the_option_clusters(fuzzy, source, name):
    assert fuzzy("noise", source, name, "--noise", "salt-pepper:0.1", "--seed", 3).exit_code == 0
    fuzzy("segment", name, "--seed", 3)
    (record,) = fuzzy("segment", source, "--noise", "salt-pepper:0.1", "--seed", 3, "--json").records
    assert_array_equal(read_labels("fuzzyseg_out/noisy_mask.png"), read_labels(record["outputs"]["mask"]))


def test_a_named_output_replaces_only_its_own_earlier_result(fuzzy, picture):
    source, other = picture("a.png"), picture("b.png", 1)
    assert [fuzzy("noise", source, "n.png", "--noise", noise).exit_code for noise in ("gaussian", "uniform")] == [0, 0]
    assert fuzzy("noise", other, "n.png", "--noise", "gaussian").exit_code == 1
    assert fuzzy("noise", source, other, "--noise", "gaussian").exit_code == 1
    assert fuzzy("noise", source, source, "--noise", "gaussian", "--overwrite").exit_code == 1
    assert fuzzy("noise", source, "n.jpg", "--noise", "gaussian").exit_code == 2


def test_bench_lists_its_cases_and_judges_against_a_baseline(fuzzy):
    (record,) = fuzzy(*BENCH, "--threads", "1,2", "--json").records
    assert [case["case"][:7] for case in record["cases"]] == ["euclide", "table 1", "table 2", "table 3"] * 2
    assert {"initialise", "fit", "label"} <= record["cases"][0]["stages"].keys() and record["hardware"]["cores"] >= 1
    # Baselines far from any real time, so that the machine's speed plays no part.
    for seconds, status in ((1e6, 0), (1e-9, 1)):
        cases = [case | {"median": seconds} for case in record["cases"]]
        Path("old.jsonl").write_text(json.dumps(record | {"cases": cases}))
        assert fuzzy(*BENCH, "--threads", 1, "--baseline", "old.jsonl").exit_code == status
    assert "none of these cases" in fuzzy(*BENCH, "-c", 4, "--baseline", "old.jsonl").stderr
    assert "not a baseline" in fuzzy(*BENCH, "--baseline", SHAPES).stderr
    assert "read" in fuzzy("bench", SHAPES, *BENCH[3:], "--json").records[0]["cases"][0]["stages"]


@pytest.mark.parametrize("is_command", [True, False], ids=["command", "library"])
def test_only_the_command_keeps_pydicom_from_importing_optional_packages(tmp_path, is_command):
    (tmp_path / "requests.py").write_text("print('requests was imported')")
    path, env = str(SAMPLES / "mammo.dcm"), {"PYTHONPATH": os.pathsep.join([str(ROOT), str(tmp_path)])}
    if is_command:
        result = run("segment", path, "-o", tmp_path / "out", env=env)
    else:
        code = f"import fuzzyseg; fuzzyseg.read_image({path!r})"
        result = subprocess.run([sys.executable, "-c", code], env=os.environ | env, capture_output=True, text=True)
    assert result.returncode == 0 and ("requests was imported" in result.stdout) != is_command


def test_packages_that_pydicom_did_without_can_still_be_imported():
    code = "import sys, fuzzyseg.io.lean_imports as lean; lean.allow_lean_imports(); import fuzzyseg.io.dicom"
    code += "; assert 'pydicom' in sys.modules and 'tqdm' not in sys.modules; import tqdm"
    code += "; assert 'http.client' not in sys.modules; from urllib.request import Request"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
