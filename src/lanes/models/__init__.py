"""What a lane talks to: the interface, Claude behind it, the offline stand-in, and prices."""
