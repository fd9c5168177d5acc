"""Name scenes through their objects."""
