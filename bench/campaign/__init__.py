"""Planning a campaign, running it in workers, and its result folder."""
