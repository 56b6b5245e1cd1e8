"""Preflight: the trials that show how a policy takes to an imperfect robot, and their findings.

Each trial is a plain function of a `Subject`, so it can run in any process. `card.judge` turns
their results into a card, and `bench/reports/preflight.py` writes the folder and its page.
"""
