"""Reaches a lake's files: on local disk, in an object store, or through signed URLs."""
