"""The built-in suites. Each module or package here registers its own when it is imported."""
