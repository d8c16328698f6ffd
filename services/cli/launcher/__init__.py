"""What `broadsheet serve` starts and looks after."""
