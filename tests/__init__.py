"""A package, so that it is not shadowed by the `tests` that one dependency installs."""
