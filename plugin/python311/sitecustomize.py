"""Let ParaView 5.11 load Python plugins on Python 3.11.

Its loader imports inspect.getargspec, which Python 3.11 removed, and fails before any plugin runs.
`./run` copies this file into its environment. For another 5.11, put this folder on PYTHONPATH.
"""

import inspect

vars(inspect).setdefault("getargspec", inspect.getfullargspec)
