import httpx

from tests.support.ntfy_server import ntfy  # noqa: F401


def test_a_tap_on_a_server_with_logins_is_kept_across_a_restart(ntfy):  # noqa: F811
    server = ntfy(default_access="deny-all")
    server.add_user("mur", "secret", "phone*", "read-write")
    server.allow_anyone("phone-taps", "write-only")
    button = {"action": "http", "label": "Done", "url": f"{server.url}/phone-taps", "body": "done"}
    card = {"topic": "phone", "message": "Take the pill", "actions": [button]}

    assert httpx.post(server.url, json=card).status_code == 403
    assert httpx.post(server.url, json=card, auth=("mur", "secret")).status_code == 200
    (message,) = server.messages("phone", auth=("mur", "secret"))
    assert server.tap(message, "Done").status_code == 200
    server.restart()

    taps = server.messages("phone-taps", auth=server.token_of("mur"))
    assert [tap["message"] for tap in taps] == ["done"]
