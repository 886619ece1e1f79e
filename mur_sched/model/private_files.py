"""What no agent may read, at the top of a home. The sandbox and every client's guard use this one list."""

CONFIG = "config.yaml"
SECRETS = "secrets.env"
WEB_TOKEN = "web.token"
WORKER_KEY = "worker.key"
SERVICE_LOG = "service.log"  # with `--page`, it has the address that signs the owner in
OLDER_SERVICE_LOG = "service.log.1"
SERVICE_DEFINITION = "service.json"

PRIVATE_FILES = (CONFIG, SECRETS, WEB_TOKEN, WORKER_KEY, SERVICE_LOG, OLDER_SERVICE_LOG, SERVICE_DEFINITION)
