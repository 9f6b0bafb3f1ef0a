#!/usr/bin/env python
from pricedesk.cli import main

if __name__ == "__main__":
    main()
