"""What every layer uses: errors, records, sets of lines, and text that is safe to show."""
