"""The suites `quick` and `quick_tracking`, which tell policies apart in little simulated time."""

from . import tracking as tracking
from . import walking as walking
