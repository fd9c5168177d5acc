import csv
import io
import json
import os
import shutil
import subprocess
import sys

import pytest

from scenepool.locations import PACKAGE


def python(code, **environment):
    variables = os.environ | {"PYTHONPATH": str(PACKAGE.parent)} | environment
    return subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True, encoding="utf-8")


def modules_after(*arguments):
    call = f"from scenepool.cli import main\ntry: main({list(map(str, arguments))})\nexcept SystemExit: pass"
    done = python(f"{call}\nimport sys, json; print(json.dumps([n for n, m in sys.modules.items() if m]))")
    return set(json.loads(done.stdout.splitlines()[-1]))


def test_json_rows_have_the_documented_keys(run_json, example):
    code, [row] = run_json("label", example("people-on-beach"), "--scenes", "Beach; kitchen")
    assert code == 0
    assert (row["path"], row["none_fits"]) == (str(example("people-on-beach")), False)
    assert [scene["name"] for scene in row["scenes"]] == ["Beach", "kitchen"]
    assert {"name", "score", "fit", "remainder", "other_objects", "objects"} <= set(row["scenes"][0])
    assert set(row["scenes"][0]["objects"][0]) == {"name", "synset", "probability", "contribution"}


def test_an_unreadable_file_gives_an_error_row_and_exit_1(run_json, example, tmp_path):
    code, rows = run_json("label", tmp_path / "gone.jpg", example("castle-on-hill"), "--top", "2")
    assert code == 1
    assert set(rows[0]) == {"path", "error"}
    assert len(rows[1]["scenes"]) == 2


@pytest.mark.parametrize(
    "options", [["--top", "0"], ["--scenes", "x" * 201], ["--scenes-file", "missing.txt"], ["--json", "--csv"]]
)
def test_a_wrong_call_exits_with_2_and_a_message(run, example, options):
    code, out, err = run("label", example("castle-on-hill"), *options)
    assert (code, out) == (2, "")
    assert err.strip()


def test_a_folder_without_photos_is_said_to_be_so(run, tmp_path):
    code, _, err = run("label", tmp_path)
    assert (code, "No photos" in err) == (2, True)


def test_the_table_says_when_nothing_fits_and_spells_out_control_characters(run, example, tmp_path):
    shutil.copy(example("brick-lighthouse"), tmp_path / "a\x1b[2J.jpg")
    _, out, _ = run("label", tmp_path, "--scenes", "kitchen, office")
    assert "None of these names fits. It looks like: lighthouse (outdoor man-made" in out
    assert "a\\x1b[2J.jpg" in out


def test_a_formula_stays_text_in_csv(run, example):
    _, out, _ = run("label", example("castle-on-hill"), "--scenes", "=1+1, castle", "--csv")
    assert [row["scene"] for row in csv.DictReader(io.StringIO(out))] == ["castle", "'=1+1"]


def test_help_loads_no_runtime():
    assert not {"torch", "openvino", "transformers", "gradio"} & modules_after("--help")


def test_a_warm_run_loads_no_torch_no_telemetry_and_for_known_names_no_tokeniser(engine, beach, example):
    engine.label(beach, "plage, Küche")
    loaded = modules_after("label", example("people-on-beach"), "--scenes", "plage, Küche")
    assert "openvino" in loaded
    assert not {"torch", "transformers", "sentencepiece", "openvino_telemetry"} & loaded


def test_offline_it_works_once_cached_and_says_why_not_before(engine, beach, example, tmp_path):
    engine.warm_up()
    arguments = ["label", str(example("people-on-beach")), "--scenes", f"海滩 {tmp_path.parent.name}"]
    call = f"import sys; from scenepool.cli import main; sys.exit(main({arguments!a}))"
    cached = python(call, HF_HUB_OFFLINE="1", PYTHONIOENCODING="ascii")
    assert (cached.returncode, "海滩" in cached.stdout) == (0, True)
    bare = python(call, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path), SCENEPOOL_CACHE=str(tmp_path))
    assert bare.returncode == 1
    assert "could not be downloaded" in bare.stderr
    assert "Traceback" not in bare.stderr
