"""One lane: its spec, the loop, its conversation, the models it talks to and the preset prompts."""
