import json
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

from support.drives import IMAGES


@pytest.fixture
def folder(tmp_path):
    for name, image in IMAGES.items():
        PIL.Image.fromarray(image).save(tmp_path / f"{name.title()}.PNG")
    return tmp_path


def test_help_imports_nothing_heavy():
    script = (
        "import sys, drivor_ros.cli.main as m\ntry: m.main(['-h'])\nfinally: print(*sys.modules)"
    )
    words = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "doctor" in words
    assert not {"numpy", "torch", "rclpy", "pydantic"} & set(words.split())


def test_plan(drivor, folder, tiny):
    words = "plan", folder, "--velocity", 30, -0.1, "--checkpoint", tiny, "--precision", "fp32"
    result = json.loads(drivor(*words, "--json").out)  # unguarded: nothing fits 30 m/s
    assert (np.shape(result["candidates"]), np.shape(result["logits"])) == ((64, 8, 3), (64, 6))
    assert result["selected"] == np.argmax(result["scores"])
    assert f"Candidate {result['selected']} of 64" in drivor(*words).out


def test_plan_errors_are_one_line(drivor, folder, tiny):
    def error(*words):
        result = drivor("plan", folder, "--velocity", 5, 0, "--checkpoint", tiny, *words)
        assert result.code == 1
        return result.err.splitlines()[-1]

    assert "left, straight, right" in error("--command", "lft")
    assert "finite" in error("--acceleration", "nan", 0)
    assert "balanced" in error("--style", "sporty")
    assert "'fp32'" in error("--precision", "int4")
    assert "absent.yaml" in error("--config", "absent.yaml")
    (folder / "left.jpg").write_text("not a picture")
    assert "could each be the left image" in error()
    (folder / "Left.PNG").unlink()
    assert "left.jpg: it is not a JPEG" in error()
    (folder / "left.jpg").unlink()
    assert "needs an image from: left" in error("--precision", "fp32")


def test_plan_says_what_it_leaves_out_and_what_the_guard_would_do(drivor, folder, tiny):
    def plan(speed, *more):
        words = "--velocity", speed, 0, "--checkpoint", tiny, "--precision", "fp32"
        return drivor("plan", folder, *words, *more).out

    assert "leaves out the guard, steadiness" in plan(5)
    assert "The node would publish nothing. No drivable candidate" in plan(30)
    assert json.loads(plan(30, "--json"))["selected_with_guard"] is None
    agreed = json.loads(plan(5, "--json"))
    assert agreed["selected_with_guard"] == agreed["selected"]
