"""`svmopt playground`."""

import errno
import threading
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer

from svmopt.errors import SvmoptError
from svmopt.support.extras import require

EXTRA = ("marimo", "anywidget")


def playground(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port. 0 takes a free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Place points in a browser, and watch the solution follow.

    The page is served to this computer only, until Ctrl-C.
    """
    for module in EXTRA:
        require(module, "The playground", "playground")
    from svmopt.playground.server import listen, serve

    try:
        listener = listen(port)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise SvmoptError(f"Port {port} is in use. Leave out --port to take a free one.") from None
    with listener, suppress(KeyboardInterrupt):  # Ctrl-C is the ordinary way to end it
        address = "http://{}:{}".format(*listener.getsockname())
        print(f"The playground is at {address} until you press Ctrl-C.", flush=True)
        if browser:  # a browser in the terminal does not return until it is closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        serve(listener)
