"""What runs in the user's interpreter, around their script.

That interpreter may be Python 3.8 with an old MuJoCo and no Surefoot, so these modules import only
each other, NumPy and MuJoCo. `policies/tracing/script.py` is the other end.
"""
