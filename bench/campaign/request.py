"""`plan` takes a plain mapping of options."""

Request = dict
