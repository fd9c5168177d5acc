"""Search a collection of photos by scene, by object and by where the objects are."""
