"""What a lane can do: the snapshot, the code index, the leads and the toolbelt over them."""
