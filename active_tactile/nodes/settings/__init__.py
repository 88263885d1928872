"""The nodes' parameters, and the files and launch arguments that set them."""
