"""The `stepsim` command, which the package carries."""

import os
import sys

from ._library import PREFIX


def main() -> None:
    os.execv(PREFIX / "bin/stepsim", sys.argv)


if __name__ == "__main__":
    main()
