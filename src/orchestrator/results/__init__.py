"""What a run comes to: its report, and the files in its folder."""
