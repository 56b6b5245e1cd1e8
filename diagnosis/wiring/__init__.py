"""The usual wiring mistakes, as fixes to try on a policy file, and the search among them."""
