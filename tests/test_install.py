"""The wheel, the demo and the `run` script."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from data import demo
from fusion_core import io

ROOT = Path(__file__).parents[1]


def test_the_wheel_fuses_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "fusion_core", source / "fusion_core")
    for file in [ROOT / "pyproject.toml", ROOT / "README.md", *ROOT.glob("LICENSE*")]:
        shutil.copy(file, source)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "wheel", *offline, "--wheel-dir", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", *offline, "--no-compile", "--target", site, wheel], check=True)

    files = [f for f in (source / "fusion_core").rglob("*") if f.is_file() and f.suffix != ".pyc"]
    with zipfile.ZipFile(wheel) as archive:
        assert {file.relative_to(source).as_posix() for file in files} <= set(archive.namelist())
    # A second VTK would break ParaView's environment.
    metadata = next(site.glob("*.dist-info/METADATA")).read_text(encoding="utf-8").splitlines()
    assert all("extra ==" in line for line in metadata if line.startswith("Requires-Dist: vtk"))

    options = "--alpha 2 --area 594720 --chord 275.8 --moment-center 1325.9 0 177.95 --half-model"
    options += " --load CL=0.49:0.001 --method paper -o fused.vtp --report report.json"
    subprocess.run(
        [site / "bin/fusion-core", "fuse", "--cfd", demo.CASE / "cfd.vtp", *options.split()],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(site)},
        check=True,
    )
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["loads"]["CL"]["map"] == pytest.approx(0.49, abs=0.005)


def test_the_demo_leaves_a_surface_a_report_and_a_picture(tmp_path, capsys):
    demo.main(tmp_path)
    assert "simulated" in capsys.readouterr().out
    assert "Cp_sigma" in io.read_surface(tmp_path / "fused.vtp").cell_data
    assert (tmp_path / "fused.png").stat().st_size > 50_000
    loads = json.loads((tmp_path / "report.json").read_text())["loads"]
    for name in ("CL", "CM"):
        assert loads[name]["map"] == pytest.approx(loads[name]["measured"], abs=0.004)


@pytest.fixture
def run(tmp_path):
    """Call a copy of `run` whose installer only makes the folders, and counts its calls."""
    for name in ("run", "environment.yml", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "plugin/python311", tmp_path / "plugin/python311")
    installer = tmp_path / "installer"
    installer.write_text(
        f"#!/bin/sh\ncd '{tmp_path}'\necho >>calls\n"
        "mkdir -p .env/bin .env/lib/python3.11/site-packages\n"
        f"ln -s {shutil.which('true')} .env/bin/python\ntest ! -e fail\n"
    )
    installer.chmod(0o755)
    env = {"PATH": os.environ["PATH"], "FUSION_CORE_INSTALLER": str(installer)}
    return lambda *job: subprocess.run(
        ["bash", tmp_path / "run", *job], env=env, text=True, capture_output=True
    )


def test_run_installs_once_and_again_after_a_failure_or_a_change(run, tmp_path):
    (tmp_path / "fail").touch()
    assert run("echo", "done").returncode != 0
    (tmp_path / "fail").unlink()
    assert run("echo", "done").stdout == run("echo", "done").stdout == "done\n"
    assert len((tmp_path / "calls").read_text()) == 2
    (tmp_path / "environment.yml").write_text("changed")
    assert "pip has no ParaView" in run("paraview").stderr
    assert len((tmp_path / "calls").read_text()) == 3


def test_run_leaves_a_folder_that_it_did_not_make(run, tmp_path):
    (tmp_path / ".env").mkdir()
    (tmp_path / ".env/mine").write_text("kept")
    assert "was not made by this script" in run("demo").stderr
    assert (tmp_path / ".env/mine").read_text() == "kept"
