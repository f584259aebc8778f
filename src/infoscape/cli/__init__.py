"""The command line: argument handling and printing only."""
