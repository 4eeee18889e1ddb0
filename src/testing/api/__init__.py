"""A Messages API on loopback: its wire, prompt cache, rate limits, faults and bill."""
