"""The lab's settings to take home: as Python, as Python without seglab, and as a command."""

from seglab.views.code.scripts import Origin, command, monpa_code, python_code

__all__ = ["Origin", "command", "monpa_code", "python_code"]
