#!/usr/bin/env python
"""The same commands as the installed `gwweb`."""

from gwweb.cli import main

if __name__ == "__main__":
    main()
