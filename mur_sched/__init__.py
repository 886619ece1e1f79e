"""A scheduler for AI agents. Programs start from `mur_sched.api`."""
