"""The methods to compare with that no library offers."""
