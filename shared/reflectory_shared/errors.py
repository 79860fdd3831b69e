"""Every error that Reflectory raises. None quotes a client's words."""


class ReflectoryError(Exception):
    """The root of the tree. `code` is stable; `detail` names the field or the cause.

    After a `transient` one, the same request may succeed later.
    """

    status = 500
    code = "internal_error"
    transient = False

    def __init__(self, detail: str, *, retry_after: int | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.retry_after = retry_after


class SetupError(ReflectoryError):
    """A setting, a file or a model that cannot be used as given."""

    code = "setup_error"


class InvalidRequestError(ReflectoryError):
    """A bad or unknown field, or broken JSON."""

    status = 422
    code = "invalid_request"


class UnauthorizedError(ReflectoryError):
    """No API key, or one that is not known."""

    status = 401
    code = "unauthorized"


class NotFoundError(ReflectoryError):
    """No such thing, or not for this caller."""

    status = 404
    code = "not_found"


class ConflictError(ReflectoryError):
    """A change that the thing's present state does not allow."""

    status = 409
    code = "conflict"


class KeyReusedError(ConflictError):
    """An idempotency key that was first sent with another body."""

    code = "idempotency_key_reused"


class RateLimitedError(ReflectoryError):
    """A caller has used up its allowance for now."""

    status = 429
    code = "rate_limited"
    transient = True


class NotConfiguredError(ReflectoryError):
    """A route that needs something which the operator has not set up."""

    status = 501
    code = "not_configured"


class BodyTooLargeError(ReflectoryError):
    """A request body over the limit."""

    status = 413
    code = "body_too_large"


class BackendError(ReflectoryError):
    """A model, or the service in front of it, is down or gave no usable answer."""

    status = 502
    code = "backend_error"


class UnreachableError(BackendError):
    """A back end that takes no connection, as while it restarts. Its code is its parent's."""

    transient = True


class BackendTimeoutError(BackendError):
    """A back end did not answer in time."""

    status = 504
    code = "backend_timeout"
    transient = True


class UnavailableError(ReflectoryError):
    """Nothing can be served just now, and waiting may help."""

    status = 503
    code = "unavailable"
    transient = True
