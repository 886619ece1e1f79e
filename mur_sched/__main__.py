from mur_sched.cli import main

main()
