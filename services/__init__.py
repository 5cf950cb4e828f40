"""The servers that actors host, and the worlds that we ship."""
