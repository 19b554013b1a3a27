"""Offer each executed chapter as a notebook, in the plain Markdown that Jupyter shows."""

import json
import re
from pathlib import Path
from typing import Any

import nbformat
from myst_nb.core.variables import format_plain_text
from sphinx.application import Sphinx

NOTE = (
    "*To run this notebook, save it in the top folder of the fusion-core checkout, where it finds "
    "`data`, and give it the Python of the environment that `./run` makes.*"
)


def plain(text: str, values: dict[str, str], titles: dict[str, str]) -> str:
    """Fill in the computed numbers, fold the solutions, and turn links into their text."""

    def number(match: re.Match[str]) -> str:
        name, _, form = match[1].partition(":")
        return format_plain_text(values[name], form) if name in values else name

    def box(match: re.Match[str]) -> str:
        indent, _, kind, title, options, body = match.groups()
        if kind in ("figure", "image"):
            return f"{indent}![](book/{title.strip()})\n\n{body}"
        state = "" if "dropdown" in options else " open"
        summary = f"<summary>{title.strip() or kind.title()}</summary>"
        return f"{indent}<details{state}>{summary}\n\n{body}\n{indent}</details>"

    def link(match: re.Match[str]) -> str:
        return match[1] or f"*{titles.get(match[2], match[2])}*"

    text = re.sub(r"\{glue:text\}`([^`]+)`", number, text)
    kinds = "admonition|note|tip|warning|important|figure|image"
    fence = rf"^( *)(`{{3,}}|:{{3,}})\{{({kinds})\}}([^\n]*)\n((?: *:\w+:[^\n]*\n)*)(.*?)^\1\2$"
    text = re.sub(fence, box, text, flags=re.M | re.S)
    text = text.replace("](images/", "](book/images/")
    text = re.sub(r"\[([^]]*)\]\(([\w/-]+)\.md[^)]*\)", link, text)
    text = re.sub(r"\{doc\}`(?:([^`<]*) <)?([\w/-]+)>?`", link, text)
    return re.sub(r"^\([\w-]+\)=\n", "", text, flags=re.M)


def offer(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    executed = Path(app.env.mystnb_config.output_folder, f"{page}.ipynb")
    if "kernelspec" not in app.env.metadata.get(page, {}):
        return
    notebook = nbformat.read(executed, as_version=4)
    glue = executed.with_suffix(".glue.json")
    glued = json.loads(glue.read_text(encoding="utf-8")) if glue.exists() else {}
    values = {name: output["data"].get("text/plain", "") for name, output in glued.items()}
    titles = {name: title.astext() for name, title in app.env.titles.items()}
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = plain(cell.source, values, titles)
        elif cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    notebook.cells.insert(0, nbformat.v4.new_markdown_cell(NOTE))
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec}
    target = Path(app.outdir, "_sources", f"{page}.ipynb")
    target.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, target)
    context["ipynb_source"] = f"{page}.ipynb"  # the theme puts this under its download button


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", offer, priority=400)
    return {"parallel_read_safe": True}
