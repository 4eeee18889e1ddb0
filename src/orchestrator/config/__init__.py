"""What an audit is asked to do: the caller's options, checked, as settings to store and dependencies to hold."""
