"""Files and where they are kept: whole-or-nothing writes, downloads, the cache and shared storage."""
