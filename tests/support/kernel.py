"""A real Jupyter kernel with no browser, which several notebooks can use in turn."""

import ast
import os
import time
from pathlib import Path

from jupyter_client.manager import start_new_kernel
from nbformat.v4 import output_from_msg

PATIENCE = 900  # seconds: a limit for a stuck kernel, not a target

_OUTPUTS = "execute_result", "display_data", "stream"
_RESET = """import os, seglab
for each in list(globals().values()):
    if isinstance(each, seglab.Lab):
        each.close()
os.chdir({folder!r})
os.environ["SEGLAB_CACHE"] = {cache!r}
get_ipython().reset()"""


class Kernel:
    def __init__(self, home):
        environment = os.environ | {"IPYTHONDIR": str(home)}
        self._manager, self._client = start_new_kernel(PATIENCE, cwd=home, env=environment)
        self.do(f"import sys; sys.path.append({str(Path(__file__).parent)!r})")

    def reset(self, folder, cache):
        """Closes every lab, forgets every variable, and moves to the folder. Modules stay."""
        self.do(_RESET.format(folder=str(folder), cache=str(cache)))

    def run(self, source):
        """Runs a cell as a notebook does, and gives its outputs."""
        outputs = []

        def keep(message):
            if message["msg_type"] in _OUTPUTS:
                outputs.append(output_from_msg(message))

        self._execute(source, output_hook=keep)
        return outputs

    def do(self, code):
        """Runs code that a panel does not see as a cell."""
        self._execute(code, silent=True)

    def value(self, expression):
        """The value of an expression, which must be plain data."""
        reply = self._execute("", silent=True, user_expressions={"value": expression})
        return ast.literal_eval(_checked(reply["user_expressions"]["value"])["data"]["text/plain"])

    def close(self):
        self._client.stop_channels()
        self._manager.shutdown_kernel(now=True)

    def _execute(self, code, output_hook=lambda message: None, **options):
        reply = self._client.execute_interactive(
            code, output_hook=output_hook, stop_on_error=False, timeout=PATIENCE, **options
        )
        return _checked(reply["content"])


class KernelPanel:
    """Works the controls of the lab in a kernel's variable, and waits for each job to end."""

    def __init__(self, kernel, variable):
        self._kernel = kernel
        kernel.do(f"_panel = __import__('headless').HeadlessPanel({variable})")
        self._wait()

    def click(self, *labels):
        for label in labels:
            self._kernel.do(f"_panel.click({label!r})")
            self._wait()

    def set(self, label, value):
        """Types in a field, ticks a box, or picks the option of a menu that has this text."""
        control = f"_panel.control({label!r})"
        is_menu = self._kernel.value(f"hasattr({control}, 'options')")
        self._kernel.do(f"{control}.{'label' if is_menu else 'value'} = {value!r}")
        self._wait()

    @property
    def html(self):
        self._wait()
        return self._kernel.value("_panel.html")

    @property
    def text(self):
        self._wait()
        return self._kernel.value("_panel.text")

    def _wait(self):
        """A job's thread ends once it has drawn its result."""
        names = "[each.name for each in __import__('threading').enumerate()]"
        deadline = time.monotonic() + PATIENCE
        while "seglab job" in self._kernel.value(names):
            if time.monotonic() > deadline:
                raise TimeoutError("the panel's job did not end")
            time.sleep(0.2)


def _checked(reply):
    if reply["status"] != "ok":
        raise RuntimeError("\n".join(reply["traceback"]))
    return reply
