"""The environment variables by which agent programs find their settings, their keys and the network."""

import re
from collections.abc import Collection

# These say where things are. The service is given them as the shell had them.
PLACES = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "LLM_USER_PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "all_proxy", "no_proxy"),
)

# Each is a pattern for the names by which a program is signed in to its model, or pointed at one.
_KEYS = {
    "claude": r"ANTHROPIC_\w+|CLAUDE_CODE_(OAUTH_TOKEN|USE_\w+)|AWS_(BEARER_TOKEN_BEDROCK|REGION)|CLOUD_ML_REGION",
    "codex": r"OPENAI_\w+|CODEX_API_KEY|AZURE_OPENAI_\w+",
    "gemini": r"GEMINI_(API_KEY|MODEL)|GOOGLE_(API_KEY|(GENAI|GEMINI|VERTEX|CLOUD)_\w+|APPLICATION_CREDENTIALS)",
}
_OTHER_KEYS = (
    r"(OPENROUTER|MISTRAL|GROQ|DEEPSEEK|XAI|TOGETHER|FIREWORKS|CEREBRAS|MOONSHOT|DASHSCOPE|CURSOR|OLLAMA)_API_KEY"
    r"|OLLAMA_HOST|LLM_\w+_KEY|COPILOT_GITHUB_TOKEN"
)


def keys_for(programs: Collection[str]) -> re.Pattern[str]:
    """What a turn is given of secrets.env: its own vendor's keys, or every vendor's where that is not known."""
    own = [pattern for name, pattern in _KEYS.items() if name in programs]
    return re.compile("|".join(own or [*_KEYS.values(), _OTHER_KEYS]))
