"""The figures of a result. Only this package loads matplotlib."""
