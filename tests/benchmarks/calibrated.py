"""The default method's cost at the paper's sizes, and how much the mesh changes its answer."""

import tempfile
from dataclasses import replace

import numpy as np

from data import crm
from fusion_core import fuse
from fusion_core.surface.skin import averaging
from tests.benchmarks.common import (
    CFD_CELLS,
    command_cost,
    machine,
    printed_formula_cost,
    write_case,
)


def costs():
    printed = printed_formula_cost()[0]
    print(f"equations 14 and 15 at 8,688 cells: {printed}")
    found = []
    for cells in (CFD_CELLS // 10, CFD_CELLS, 10 * CFD_CELLS):
        with tempfile.TemporaryDirectory() as folder:
            found.append(command_cost(write_case(folder, cells), repeats=1 + (cells < 1e6)))
        print(f"the command at {cells:,} cells: {found[-1]}; over those {found[-1].over(printed)}")
    for small, large in zip(found, found[1:], strict=False):
        print(f"ten times the cells cost {large.over(small)} times as much")


def refinement():
    test = crm.simulate(0.85, 3.0, seed=100)
    parents = {**test.cfd.cell_data, "parent": np.arange(len(test.cfd))}
    fine = crm.refine(replace(test.cfd, cell_data=parents), 4 * len(test.cfd))
    back = averaging(fine.cell_data["parent"], fine.areas)
    given = {"load": test.balance, "alpha": test.alpha, **crm.REFERENCE}
    sources = {
        "paint": (test.paint, None),
        "taps": (None, test.taps),
        "both": (test.paint, test.taps),
    }
    for name, measured in sources.items():
        usual, finer = (fuse(cfd, *measured, **given) for cfd in (test.cfd, fine))
        typical = np.median(abs(back @ finer.cp_map - usual.cp_map) / usual.cp_sigma)
        change, sigma = (
            np.sqrt(np.average(values**2, weights=test.cfd.areas))
            for values in (back @ finer.cp_map - usual.cp_map, usual.cp_sigma)
        )
        print(
            f"4 times the cells, {name}: rms change {change:.4f}, {change / sigma:.2f} of sigma; "
            f"{typical:.2f} at the median cell"
        )


if __name__ == "__main__":
    print(machine())
    refinement()
    costs()
