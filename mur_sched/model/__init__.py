"""Pure rules: no I/O and no clock. Instants are seconds since the epoch."""
