"""Ready-made scripts, named `watch:NAME`. Each runs in a process of its own and prints only what is new."""
