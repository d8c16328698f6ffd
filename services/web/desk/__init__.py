"""What editors, researchers and operators see."""
