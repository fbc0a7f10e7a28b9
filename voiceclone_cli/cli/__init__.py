"""The command line: the only package that knows typer, rich and exit codes."""
