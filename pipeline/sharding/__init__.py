"""From documents in the order that they were read to shards cut by content."""
