"""Keep the built book off the network: copy MathJax in from its package, and drop Thebe."""

import shutil
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx


def copy_mathjax(app: Sphinx) -> None:
    source = distribution("jupyter-server-mathjax").locate_file("jupyter_server_mathjax/static")
    shutil.copytree(str(source), Path(app.outdir, "_static", "mathjax"), dirs_exist_ok=True)


def drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book always adds this unused script, and twice, which is an error in a browser."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body')}"
    ]


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", copy_mathjax)
    app.connect("html-page-context", drop_thebe)
    return {"parallel_read_safe": True}
