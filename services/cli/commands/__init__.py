"""One module for each command or group of commands. `services.cli.main` gives them their names."""
