"""What is made from finished runs: reports, comparisons and videos of failures."""
