"""Views as lines of text. On a terminal, rich lays them out; a pipe gets them plain and whole."""
