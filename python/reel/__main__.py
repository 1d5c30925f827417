"""Becomes the `reel` command, which lies inside the package."""

import os
import signal
import sys

from . import _nvidia
from ._native import FOLDER


def main() -> None:
    # Python ignores these two, and a program under `reel run` would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    # The other commands load NVIDIA's libraries. A program under `reel run` must find those that it always did.
    if sys.argv[1:2] != ["run"] and (folders := _nvidia.folders()):
        os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, [*map(str, folders), os.environ.get("LD_LIBRARY_PATH")]))
    os.execv(FOLDER / "bin" / "reel", ["reel", *sys.argv[1:]])


if __name__ == "__main__":
    main()
