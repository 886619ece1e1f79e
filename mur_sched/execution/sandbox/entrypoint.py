"""The first program in the sandbox. It becomes the command, or says plainly why it cannot."""

import os
import signal
import sys

if __name__ == "__main__":
    # Python ignores two of these, and `agent shell` has bubblewrap ignore the others. The command should not.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT):
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execvp(sys.argv[1], sys.argv[1:])
    except OSError as error:
        remedy = "Check that it is on the runtime's PATH, and not in mur-sched's home or in /tmp, which are hidden."
        print(f"`{sys.argv[1]}` cannot be started: {error.strerror}. {remedy}", file=sys.stderr)
        sys.exit(127)
