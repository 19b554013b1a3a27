"""Web pages that need no server: the report, and the 3-D view that the book shares."""

from fusion_core.html.report import html_report

__all__ = ["html_report"]
