# Types each turn into a chat that you have open in tmux, started with:  tmux new -s chat claude
# The answer appears in that chat, so the run itself is `silent`.
name: live
scheduler:
  sandbox: off                        # the turn has to reach tmux, and the chat runs outside the sandbox anyway
  runner:
    env:
      PANE: "=chat:"                  # any tmux target
      PROGRAM: claude                 # as `tmux display -p '#{pane_current_command}'` names it
    command:
      - sh
      - -ec
      - |
        # A shell would run the text, so it goes only to the program that is expected.
        running=$(tmux display-message -p -t "$PANE" '#{pane_current_command}')
        [ "$running" = "$PROGRAM" ] || { echo "The pane $PANE runs '$running', not $PROGRAM." >&2; exit 1; }
        # Without control characters, which would be keys.
        tr -d '\000-\010\013-\037\177' | tmux load-buffer -b "$MUR_RUN" -
        tmux paste-buffer -p -d -b "$MUR_RUN" -t "$PANE"
        sleep 0.5
        tmux send-keys -t "$PANE" Enter
  defaults: {conversation: main}      # one turn at a time
lifecycle:
  schedule:
    - name: progress
      cron: 0 10-17 * * 1-5
      message: Sum up what you have done in the last hour, and what is next.
