import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from fusion_core.campaign.pool import on_processes
from fusion_core.cli import main


def test_a_killed_campaign_resumes_to_the_same_fields(tunnel, capsys):
    tunnel.rows = [row | {"name": f"{row['name']}-{k}"} for k in range(10) for row in tunnel.rows]
    arguments = [*tunnel.arguments(), "--workers", "1"]
    command = [sys.executable, "-m", "fusion_core", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline().startswith("[1/60] case1-0: fused")
        process.kill()
        # The workers hold this pipe too, so it ends only when they have gone.
        process.communicate(timeout=60)
    (left := tunnel.output / "..case9-9.0123abcd.4567abcd.vtp").write_text("half a file")
    assert main(arguments) == 0
    summary = capsys.readouterr().out
    assert "up to date" in summary
    assert "fused" in summary.splitlines()[0]
    assert not left.exists()

    resumed = [tunnel.field(row["name"]) for row in tunnel.rows]
    tunnel.output, tunnel.rows = tunnel.folder / "whole", tunnel.rows[:6]
    tunnel.run()
    whole = [tunnel.field(row["name"]) for row in tunnel.rows]
    np.testing.assert_allclose(resumed, 10 * whole, atol=1e-12)


def test_a_process_that_dies_fails_only_its_own_task():
    finished = dict(on_processes(1, {0: os.getpid, 1: partial(os._exit, 1), 2: os.getpid}))
    assert [finished[task] is None for task in range(3)] == [True, False, True]


def test_the_command_fails_if_a_run_does(tunnel, capsys):
    tunnel.rows = [tunnel.rows[0] | {"taps": "absent.csv", "Lift": 1}]
    assert main(tunnel.arguments()) == 1
    said = capsys.readouterr().err
    assert "[1/1] case1: failed" in said
    assert "warning" in said


def test_a_dask_cluster_gives_the_same_fields(tunnel):
    distributed = pytest.importorskip("distributed")
    tunnel.rows[1]["CD"] = 0.01  # without an offset, so this run fails on its worker
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        assert main([*tunnel.arguments(), "--dask", cluster.scheduler_address]) == 1
    assert "CD needs an explicit offset" in (tunnel.output / "loads.csv").read_text()
    remote = tunnel.field("case9")
    tunnel.output = tunnel.folder / "local"
    tunnel.run()
    np.testing.assert_allclose(remote, tunnel.field("case9"), atol=1e-12)
