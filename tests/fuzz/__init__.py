"""Seeds for the fuzz targets, which targets.mk builds and runs."""
