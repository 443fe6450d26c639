from riskbound.cli.main import main

main()
