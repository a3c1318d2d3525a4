from multidispatch.cli.main import main

main()
