from pricedesk.cli.entry import main

main()
