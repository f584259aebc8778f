from infoscape.cli.main import main

main()
