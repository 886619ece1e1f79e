# A local model. It needs `ollama serve` running, and `ollama pull llama3.2` once. It has no tools and no memory.
name: local
scheduler:
  runner:
    command: [ollama, run, --nowordwrap, --hidethinking, llama3.2]
  defaults: {timeout: 10m, retries: 1}   # the first turn also loads the model
lifecycle:
  schedule:
    - name: word-of-the-day
      cron: 0 8 * * *
      message: Teach me one Spanish word, with an example sentence.
