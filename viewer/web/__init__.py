"""The web town: a server, or one exported file, that hands a timeline to the page in static/."""
