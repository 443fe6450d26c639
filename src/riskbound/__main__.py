from riskbound.cli.main import run

run()
