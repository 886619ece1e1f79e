"""The web page and the JSON API: parse, make one call, render."""
