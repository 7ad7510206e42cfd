"""The `drivor` command. Heavy imports wait until a command runs."""
