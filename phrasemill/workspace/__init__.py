"""A workspace: its stages and their fingerprints, and making, locking and upgrading one."""
