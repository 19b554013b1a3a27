"""Copy MathJax from its package into the built book, so that equations need no network."""

import shutil
from importlib.metadata import distribution
from pathlib import Path

from sphinx.application import Sphinx


def copy_mathjax(app: Sphinx) -> None:
    source = distribution("jupyter-server-mathjax").locate_file("jupyter_server_mathjax/static")
    shutil.copytree(str(source), Path(app.outdir, "_static", "mathjax"), dirs_exist_ok=True)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", copy_mathjax)
    return {"parallel_read_safe": True}
