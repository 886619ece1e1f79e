"""Reading the job files of other schedulers. Each format has a module, and `formats` tells them apart."""
