"""The `active-tactile` command, one subcommand a file."""
