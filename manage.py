#!/usr/bin/env python
from pricedesk.cli.entry import main

if __name__ == "__main__":
    main()
