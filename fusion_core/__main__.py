"""`python -m fusion_core` is the `fusion-core` command."""

from fusion_core.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
