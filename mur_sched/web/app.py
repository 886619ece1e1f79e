"""The application: its routes, the authentication in front of them, and the one error handler."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, FastAPI, Form, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from mur_sched.errors import FieldsError, NotFoundError, SchedError, StorageError
from mur_sched.runs.known_secrets import KnownSecrets
from mur_sched.web import api, editor_routes, form_routes, occurrence_routes, pages, settings_routes, static_files
from mur_sched.web.auth import READ_METHODS, RefusedError
from mur_sched.web.openapi import description
from mur_sched.web.rendering import address, redirect, render, render_bare, url
from mur_sched.web.state import AppState, AppStateDependency

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # under no-referrer, a form's Origin would be null
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_STATUSES = {FieldsError: 422, NotFoundError: 404, StorageError: 503, SchedError: 409}
# These need no token, since they hold no data from the home.
_PUBLIC_PATHS = ("/sign-in", *static_files.PATHS)

auth_router = APIRouter(include_in_schema=False)


def build_app(app_state: AppState) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.app_state = app_state
    app.include_router(auth_router)
    for module in (static_files, api, pages, editor_routes, occurrence_routes, settings_routes, form_routes):
        app.include_router(module.router)
    for kind in (SchedError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _handle_error)
    app.middleware("http")(partial(_authenticate, app_state))
    return app


async def _authenticate(
    app_state: AppState, request: Request, proceed: Callable[[Request], Awaitable[Response]]
) -> Response:
    access = app_state.access
    token = request.query_params.get("token")
    path = request.scope["path"]
    if f"{path}/".startswith(f"{access.root}/"):  # a proxy may have removed the prefix already
        request.scope["path"] = path.removeprefix(access.root) or "/"
    try:
        access.check_source(request)
        if token is not None and request.method in READ_METHODS:
            response = await asyncio.to_thread(sign_in, request, app_state, token, address(request, token=None))
        elif access.is_authenticated(request):
            response = await app_state.submissions.once(request, proceed)
        elif request.scope["path"] in _PUBLIC_PATHS:
            response = await proceed(request)
        else:
            raise RefusedError(401, "This needs the token.", "Send it as `Authorization: Bearer`; see web.token.")
    except RefusedError as error:
        response = await asyncio.to_thread(_auth_error, request, error)
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


@auth_router.get("/sign-in")
def sign_in_form(request: Request) -> Response:
    return render_bare(request, "sign-in", 200, back="", wrong=False)


@auth_router.post("/sign-in")
def sign_in(
    request: Request,
    app_state: AppStateDependency,
    token: Annotated[str, Form()] = "",
    back: Annotated[str, Form()] = "",
) -> Response:
    """The redirect also takes the token out of the address bar."""
    token = token.rpartition("token=")[2]  # the whole address may have been pasted
    if not app_state.access.is_token(token):
        return _auth_error(request, RefusedError(401, "That is not the token."), back=back, wrong=True)
    response = redirect(request, back)
    app_state.access.sign_in(request, response)
    return response


@auth_router.post("/sign-out")
def sign_out(request: Request, app_state: AppStateDependency) -> Response:
    response = redirect(request, url(request, "sign-in"))
    app_state.access.drop_cookies(response)
    return response


@auth_router.post("/drop-cookies")
def drop_cookies(app_state: AppStateDependency) -> Response:
    response = Response(status_code=204)
    app_state.access.drop_cookies(response)
    return response


@auth_router.get("/openapi.json")
def openapi(request: Request) -> Response:
    return api.answer(description(request.app, url(request)))


def _auth_error(request: Request, error: RefusedError, *, back: str = "", wrong: bool = False) -> Response:
    if _wants_json(request):
        response = _as_json(error, error.status)
    elif error.status == 401:
        if not back and request.method in READ_METHODS:
            back = address(request, token=None)
        response = render_bare(request, "sign-in", 401, back=back, wrong=wrong)
    else:
        response = Response(f"{error}\n", error.status, media_type="text/plain")
    if error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _handle_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = FieldsError({str(each["loc"][-1]): f"{each['msg']}." for each in error.errors()})
    if isinstance(error, HTTPException):
        error = RefusedError(error.status_code, f"{error.detail}.")
    assert isinstance(error, SchedError)
    status = _status_of(error)
    steps = error.advice.steps
    if request.scope["path"] not in _PUBLIC_PATHS:  # or a stranger could test guesses at a secret
        error = error.masked(KnownSecrets.read(request.app.state.app_state.queries.home).masker().known)
    if _wants_json(request):
        return _as_json(error, status)
    if request.scope["path"] in _PUBLIC_PATHS:
        return Response(f"{error}\n", status, media_type="text/plain")  # the user may not be signed in
    agent = request.path_params.get("agent", "")
    problems = getattr(error, "problems", {})
    return render(request, "refusal", status, error=error, problems=problems, steps=steps, agent=agent)


def _status_of(error: SchedError) -> int:
    if isinstance(error, RefusedError):
        return error.status
    return next(status for kind, status in _STATUSES.items() if isinstance(error, kind))


def _wants_json(request: Request) -> bool:
    return str(request.scope["path"]).startswith(("/api/", "/openapi.json"))


def _as_json(error: SchedError, status: int) -> Response:
    return api.answer(api.Refusal(error.cause, error.remedy, getattr(error, "problems", {})), status)
