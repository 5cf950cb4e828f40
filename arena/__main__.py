from arena.cli.main import main

main()
