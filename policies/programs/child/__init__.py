"""What runs inside a program's network namespace. It imports nothing from the rest of Surefoot.

`bridge` is the robot's end of DDS, for the wall clock. The other modules give the virtual clock.
They run in the program's own interpreter, so they need only the standard library of Python 3.8.
"""
