from viterbio.cli.main import main

main()
