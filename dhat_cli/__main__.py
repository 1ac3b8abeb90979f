from dhat_cli.cli import main

main(prog_name="dhat")
