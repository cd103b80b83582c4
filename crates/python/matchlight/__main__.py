"""The `matchlight` command, and with it the window."""

import sys

from . import _native
from ._machine import PROGRAM


def main() -> int:
    return _native.main(PROGRAM, sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
