"""What `arena run NAME` runs, and the measurements behind the figures in the docs."""
