"""CPOD's bounds against a new SVD in each iteration, on 91 snapshots of the CRM's size."""

import numpy as np

from data import crm
from fusion_core import cpod, cpod_bounds
from tests.benchmarks.common import ALPHA, MACH, machine, problem, timed
from tests.pod.plain import plain_cpod

SNAPSHOTS, DRAWS, PLAIN_DRAWS = 91, 1000, 3


def main():
    rng, test = np.random.default_rng(0), crm.simulate(MACH, ALPHA)
    _, cfd, H, z = problem(test.cfd)
    computed = np.array([crm.cfd(*condition).cell_values("Cp") for condition in crm.conditions()])
    # There are fewer solutions than snapshots, so the rest are simulated: blends with noise.
    blends = rng.dirichlet(np.full(len(computed), 0.1), SNAPSHOTS - len(computed)) @ computed
    snapshots = np.vstack([computed, rng.normal(blends, 0.005)]).T
    measured = rng.normal(test.truth, 0.01)

    ours, bounds = timed(lambda: cpod_bounds(snapshots, cfd, measured, H, z, draws=DRAWS))
    guesses = [theta * measured + (1 - theta) * cfd for theta in bounds.thetas[:PLAIN_DRAWS]]
    plain, fields = timed(lambda: [plain_cpod(snapshots, g, H, z)[0] for g in guesses], repeats=1)
    single, found = timed(lambda: [cpod(snapshots, g, H, z).field for g in guesses], repeats=1)
    print(f"{machine()}; {len(cfd):,} cells, {SNAPSHOTS} snapshots, {bounds.rank} modes")
    print(f"Largest difference from the plain field: {abs(np.subtract(found, fields)).max():.1e}")
    print(f"Largest error in a load: {abs(np.array([*found, bounds.field]) @ H - z).max():.1e}")
    print(f"Bounds from {DRAWS:,} draws: {ours}")
    print(f"{PLAIN_DRAWS} plain draws: {plain}, which is {plain.over(single)} times cpod's")
    print(f"Those {PLAIN_DRAWS} over our {DRAWS:,}: {plain.over(ours)}")
    print(
        f"Scaled to {DRAWS:,} plain draws: {plain.cpu * DRAWS / PLAIN_DRAWS / ours.cpu:,.0f} times"
    )


if __name__ == "__main__":
    main()
