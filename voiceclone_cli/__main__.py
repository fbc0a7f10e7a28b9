from voiceclone_cli.cli.app import main

main()
