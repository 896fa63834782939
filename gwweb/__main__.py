from gwweb.cli import main

main()
