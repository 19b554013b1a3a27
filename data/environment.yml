# The solvers that remake data/*/computed. Reading the data needs none of this.
name: fusion-core-solver
channels:
  - conda-forge
dependencies:
  - python=3.11
  - su2=8.5.0
  - python-gmsh=4.15
  - numpy>=1.24
  - scipy>=1.10
